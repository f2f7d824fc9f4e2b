module.exports = (n) => polypool.currentTask() && n * 2;
