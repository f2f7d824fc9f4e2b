module.exports = new (require('poolifier').ThreadWorker)(require('./work.js'));
