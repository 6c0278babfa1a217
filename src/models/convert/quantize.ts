import { fromHalf, MAX_HALF, toHalf } from './half.js';

/** Weights that share one scale. */
export const BLOCK = 32;

/** Where a block's largest weight may land on the grid -8…7. Past 8 it is clipped, for a finer step elsewhere. */
const REACHES = [7, 7.5, 8, 8.5];

/** The code 0…15 of the grid point nearest to `steps`. */
function codeOf(steps: number): number {
  const code = (steps + 8.5) | 0;
  return Math.min(15, Math.max(0, code));
}

/** The block's weight of the largest size, with its sign. NaN if a weight is not finite. */
function peakOf(values: Float32Array, start: number): number {
  let size = 0;
  let peak = 0;
  let poison = 0;
  for (let index = start; index < start + BLOCK; index++) {
    const value = values[index] as number;
    poison += value * 0;
    if (Math.abs(value) > size) {
      size = Math.abs(value);
      peak = value;
    }
  }
  return peak + poison;
}

/** Rounds the block at each reach, fits a scale to the result by least squares, and keeps the best fit. */
function searchScale(values: Float32Array, start: number, peak: number): number {
  let bestScale = 0;
  let bestFit = 0;
  for (const reach of REACHES) {
    // The sign puts the peak on the negative side, which has one step more.
    const inverse = -reach / peak;
    let products = 0;
    let squares = 0;
    for (let index = start; index < start + BLOCK; index++) {
      const value = values[index] as number;
      const level = codeOf(value * inverse) - 8;
      products += value * level;
      squares += level * level;
    }
    const fit = (products * products) / squares;
    if (fit > bestFit) {
      bestFit = fit;
      bestScale = products / squares;
    }
  }
  return bestScale;
}

/**
 * Writes whole blocks of `values` as MatMulNBits reads them: weight = (code − 8) × scale, two codes to
 * a byte with the low half first, and a half-precision scale a block. False if a weight is out of range.
 */
export function quantize(values: Float32Array, codes: Uint8Array, scales: Uint16Array): boolean {
  for (let start = 0; start < values.length; start += BLOCK) {
    const peak = peakOf(values, start);
    if (!(Math.abs(peak) <= MAX_HALF)) return false;
    const half = peak === 0 ? 0 : toHalf(searchScale(values, start, peak));
    const scale = fromHalf(half);
    const inverse = scale === 0 ? 0 : 1 / scale;
    scales[start / BLOCK] = half;
    for (let index = start; index < start + BLOCK; index += 2) {
      const low = codeOf((values[index] as number) * inverse);
      const high = codeOf((values[index + 1] as number) * inverse);
      codes[index >> 1] = low | (high << 4);
    }
  }
  return true;
}
