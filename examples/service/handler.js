const { scryptSync } = require('node:crypto');

/** @param {string} url */
module.exports = (url) => ({ digest: scryptSync(url, 'example', 16).toString('hex') });
