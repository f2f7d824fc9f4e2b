/**
 * The length of the longest run of bytes that comes again within the next 2000.
 * @param {Buffer} bytes
 */
module.exports = (bytes) => {
  let longest = 0;
  for (let shift = 1; shift <= 2000; shift++) {
    for (let i = 0, run = 0; i + shift < bytes.length; i++) {
      run = bytes[i] === bytes[i + shift] ? run + 1 : 0;
      if (run > longest) longest = run;
    }
  }
  return longest;
};
