const work = require('./work.js');

process.on('message', (args) => process.send(args.map(work)));
