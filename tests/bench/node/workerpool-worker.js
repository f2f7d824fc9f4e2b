require('workerpool').worker({ work: require('./work.js') });
