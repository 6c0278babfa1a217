// Matrices stored as E4M3 bytes, each to be multiplied by the scale of its block.
import { invalidModel } from '../text.js';
import type { BlockShape } from './quantization-config.js';
import { elementsOf, type SourceTensor } from './safetensors.js';

/** PyTorch's float8_e4m3fn: a bias of 7, no infinities, and NaN where all bits but the sign are set. */
const E4M3 = Float32Array.from({ length: 256 }, (_, byte) => {
  const exponent = (byte >> 3) & 15;
  const fraction = byte & 7;
  const size = exponent === 0 ? fraction * 2 ** -9 : (8 + fraction) * 2 ** (exponent - 10);
  if ((byte & 127) === 127) return Number.NaN;
  return byte & 128 ? -size : size;
});

export interface Fp8Scales {
  /** One for each block, row by row. The last blocks of a row or a column may be cut short. */
  values: Float32Array;
  block: BlockShape;
}

/** What one scale of `matrix` covers. Only the config can tell where blocks end that do not divide a matrix. */
export function blockOf(matrix: SourceTensor, scales: SourceTensor, blocks: readonly BlockShape[]): BlockShape {
  const [rows, columns] = matrix.shape as BlockShape;
  if (elementsOf(scales.shape) === 1) return [rows, columns];
  const [down, across = 1, ...more] = scales.shape;
  const fits = ([height, width]: BlockShape): boolean =>
    more.length === 0 && down === Math.ceil(rows / height) && across === Math.ceil(columns / width);
  const block = [[1, columns] satisfies BlockShape, ...blocks].find(fits);
  if (block) return block;
  throw invalidModel(`${scales.name} has the shape [${scales.shape}], which does not fit [${matrix.shape}] weights.`);
}

/** Widens `bytes`, a matrix's weights from its `first` on, into the start of `scratch`. */
export function fromFp8(
  bytes: Uint8Array,
  { values, block: [height, width] }: Fp8Scales,
  { first, columns }: { first: number; columns: number },
  scratch: Float32Array,
): Float32Array {
  const table = E4M3;
  const across = Math.ceil(columns / width);
  for (let index = 0; index < bytes.length; ) {
    const row = Math.floor((first + index) / columns);
    const column = (first + index) % columns;
    const scale = values[Math.floor(row / height) * across + Math.floor(column / width)] as number;
    const end = Math.min(bytes.length, index + Math.min(width - (column % width), columns - column));
    for (; index < end; index++) scratch[index] = (table[bytes[index] as number] as number) * scale;
  }
  return scratch.subarray(0, bytes.length);
}
