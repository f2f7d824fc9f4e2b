module.exports = (bytes) => {
  bytes[bytes.length - 1] += 1;
};
