/**
 * Counts the primes below a limit.
 * @param {{below: number}} arg
 */
module.exports = ({ below }) => {
  const isComposite = new Uint8Array(below);
  let count = 0;
  for (let n = 2; n < below; n++) {
    if (isComposite[n]) continue;
    count++;
    for (let multiple = n * n; multiple < below; multiple += n) isComposite[multiple] = 1;
  }
  return count;
};
