const { move } = require('piscina');
const mark = require('./mark.js');

module.exports = (bytes) => {
  mark(bytes);
  return move(bytes.buffer);
};
