'use strict';
// Typed arrays between languages: the MessagePack extension that docs/values.md lays out.

const EXTENSION = 0x50;

/** In the order of their codes, from 1. */
const TYPES = [
  Int8Array,
  Uint8Array,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  BigInt64Array,
  BigUint64Array,
  Float32Array,
  Float64Array,
];

/** @param {any} value */
const codeOf = (value) =>
  Buffer.isBuffer(value) ? 0 : TYPES.findIndex((Type) => value instanceof Type) + 1;

/**
 * The extension's payload for a typed array, or for a `{data, shape}` that describes one.
 * @param {any} value
 * @returns {Buffer | undefined}
 */
function packTypedArray(value) {
  const isShaped = !ArrayBuffer.isView(value);
  if (isShaped && !(ArrayBuffer.isView(value.data) && Array.isArray(value.shape))) return;
  const data = isShaped ? value.data : value;
  /** @type {number[]} */
  const shape = isShaped ? value.shape : [data.length];
  if (codeOf(data) === 0) return;
  if (isShaped) {
    const fits =
      shape.every((n) => Number.isSafeInteger(n) && n >= 0) &&
      shape.reduce((a, b) => a * b, 1) === data.length;
    if (!fits || shape.length === 1 || shape.length > 32 || Object.keys(value).length !== 2) return;
  }
  const header = Buffer.alloc(8 + 8 * shape.length);
  header.set([codeOf(data), shape.length]);
  shape.forEach((length, axis) => header.writeBigUInt64LE(BigInt(length), 8 + 8 * axis));
  return Buffer.concat([header, new Uint8Array(data.buffer, data.byteOffset, data.byteLength)]);
}

/** @param {Uint8Array} payload */
function unpackTypedArray(payload) {
  const bytes = Buffer.from(payload.buffer, payload.byteOffset, payload.length);
  const shape = Array.from({ length: bytes[1] }, (_, axis) =>
    Number(bytes.readBigUInt64LE(8 + 8 * axis)),
  );
  const copy = /** @type {ArrayBuffer} */ (
    new Uint8Array(bytes.subarray(8 + 8 * shape.length)).buffer
  );
  const data = new TYPES[bytes[0] - 1](copy);
  return shape.length === 1 ? data : { data, shape };
}

module.exports = { EXTENSION, packTypedArray, unpackTypedArray };
