module.exports = (n) => n * n;
module.exports.pid = () => process.pid;
