import { fromHalf, MAX_HALF, toHalf } from './half.js';

/** Weights that share one scale. */
export const BLOCK = 32;

/** Where a block's largest weight may land on the grid -8…7. More candidates did not give better logits. */
const REACHES = [7, 8];

// Indexed by a number of steps plus 16.5, cut to an integer, these round and clip without a branch.
const CODES = Uint8Array.from({ length: 32 }, (_, index) => Math.min(15, Math.max(0, index - 8)));
const LEVELS = Float64Array.from(CODES, (code) => code - 8);

/**
 * Rounds the block at each reach, fits a scale to the result by least squares, and keeps the best fit.
 * An error counts in proportion to its weight's size: a plain fit has less error, but gave worse logits.
 */
function searchScale(values: Float32Array, start: number, end: number, peak: number): number {
  const levels = LEVELS;
  let bestScale = 0;
  let bestFit = 0;
  for (const reach of REACHES) {
    // The sign puts the peak on the negative side, which has one step more.
    const inverse = -reach / peak;
    let products = 0;
    let squares = 0;
    for (let index = start; index < end; index++) {
      const value = values[index] as number;
      const level = levels[(value * inverse + 16.5) & 31] as number;
      const weighted = level * Math.abs(value);
      products += weighted * value;
      squares += weighted * level;
    }
    const fit = (products * products) / squares;
    if (fit > bestFit) {
      bestFit = fit;
      bestScale = products / squares;
    }
  }
  return bestScale;
}

/** Where the weight of the largest size is. Floats order as their bits do, with NaN above all. */
function peakIndex(bits: Int32Array, start: number, end: number): number {
  let largest = 0;
  for (let index = start; index < end; index++) {
    // The last five bits of the fraction make way for the place in the block, and the maximum needs no branch.
    const gap = largest - (((bits[index] as number) & 0x7fffffe0) | (index & 31));
    largest -= gap & (gap >> 31);
  }
  return start + (largest & 31);
}

/**
 * Writes whole blocks of `values` as MatMulNBits reads them: weight = (code − 8) × scale, two codes to
 * a byte with the low half first, and a half-precision scale a block. False if a weight is out of range.
 */
export function quantize(values: Float32Array, codes: Uint8Array, scales: Uint16Array): boolean {
  const bits = new Int32Array(values.buffer, values.byteOffset, values.length);
  const table = CODES;
  for (let block = 0; block < values.length / BLOCK; block++) {
    const start = block * BLOCK;
    const end = start + BLOCK;
    const peak = values[peakIndex(bits, start, end)] as number;
    if (!(Math.abs(peak) <= MAX_HALF)) return false;
    const half = peak === 0 ? 0 : toHalf(searchScale(values, start, end, peak));
    const scale = fromHalf(half);
    const inverse = scale === 0 ? 0 : 1 / scale;
    scales[block] = half;
    for (let index = start; index < end; index += 2) {
      const low = table[((values[index] as number) * inverse + 16.5) & 31] as number;
      const high = table[((values[index + 1] as number) * inverse + 16.5) & 31] as number;
      codes[index >> 1] = low | (high << 4);
    }
  }
  return true;
}
