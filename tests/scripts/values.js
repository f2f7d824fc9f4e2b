// The samples of tests/system/test_values.py, as JavaScript holds them.
const assert = require('node:assert/strict');

const samples = {
  null: null,
  booleans: [true, false],
  small_integers: [0, -1, 255, 2 ** 31, -(2 ** 31) - 1, 2 ** 53 - 1],
  large_integers: [2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)],
  unsigned_integer: 2n ** 64n - 1n,
  floats: [0.1, -1.5e300, 5e-324],
  negative_zero: -0,
  not_finite: [NaN, Infinity, -Infinity],
  text: ['', 'é😀\0', '\ufeff' + 'x'.repeat(300)],
  bytes: [Buffer.alloc(0), Buffer.from([0, 255]), Buffer.from('text')],
  timestamps: [new Date(1700000000123), new Date(-1500), new Date(0)],
  empties: { array: [], map: {} },
  nulls_inside: [null, { a: null }, null],
  awkward_keys: JSON.parse('{"__proto__": 1, "constructor": 2, "toJSON": 3, "": 4}'),
  integer_keys: new Map([
    [1, 'a'],
    [2, 'b'],
  ]),
  deep: Array.from({ length: 499 }).reduce((inner) => [inner], []),
  typed_arrays: [
    new Float32Array([1.5, -2]),
    new Uint8Array([7]),
    new BigInt64Array([-3n]),
    new Int16Array(0),
  ],
  matrix: { data: new Int32Array([1, 2, 3, 4, 5, 6]), shape: [2, 3] },
};

exports.samples = samples;
exports.verify = (name, value) => assert.deepEqual(value, samples[name]);
for (const name of Object.keys(samples)) {
  exports[`echo_${name}`] = (value) => {
    exports.verify(name, value);
    return value;
  };
  exports[`give_${name}`] = () => samples[name];
}
