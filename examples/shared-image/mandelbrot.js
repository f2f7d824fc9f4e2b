const WHITE = 255;

/** @param {number} real @param {number} imaginary */
function stepsToEscape(real, imaginary) {
  let [x, y, steps] = [0, 0, 0];
  while (steps < WHITE && x * x + y * y <= 4) {
    const nextX = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = nextX;
    steps++;
  }
  return steps;
}

/**
 * Draws one row, and says how many of its points are in the set.
 * @param {{ image: { data: Uint8Array, shape: number[] }, row: number }} arg
 */
module.exports = ({ image, row }) => {
  const [height, width] = image.shape;
  const pixels = image.data.subarray(row * width, (row + 1) * width);
  for (let column = 0; column < width; column++) {
    pixels[column] = stepsToEscape((3 * column) / width - 2, (2 * row) / height - 1);
  }
  return pixels.filter((pixel) => pixel === WHITE).length;
};
