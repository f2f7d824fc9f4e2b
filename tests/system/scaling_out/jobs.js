exports.throwText = (text) => {
  throw text;
};

exports.giveUp = (message) => {
  throw Object.assign(new Error(message), { name: 'UnrecoverableError' });
};
