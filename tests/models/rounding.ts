import { fromHalf } from '../../src/models/convert/half.js';
import { BLOCK, quantize, quantizeFinely } from '../../src/models/convert/quantize.js';

export const levelAt = (codes, at) => ((codes[at >> 1] >> ((at % 2) * 4)) & 15) - 8;

/** What a matrix's weights become, in 4 bits or in the head's 8. */
export function rounded(values: Float32Array, isHead: boolean): Float32Array {
  const plane = () => ({ codes: new Uint8Array(values.length / 2), scales: new Uint16Array(values.length / BLOCK) });
  const [coarse, fine] = [plane(), plane()];
  if (isHead) quantizeFinely(values, coarse, fine);
  else quantize(values, coarse.codes, coarse.scales);
  const weightAt = ({ codes, scales }, at) => levelAt(codes, at) * fromHalf(scales[Math.floor(at / BLOCK)]);
  return values.map((_, at) => weightAt(coarse, at) + weightAt(fine, at));
}
