// IEEE half precision, which Node 20 has no typed array for.
const float = new Float32Array(1);
const floatBits = new Uint32Array(float.buffer);

export const MAX_HALF = 65504;
const MIN_NORMAL = 2 ** -14;

export function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const sign = bits & 0x8000 ? -1 : 1;
  if (exponent === 0) return sign * fraction * 2 ** -24;
  floatBits[0] = ((exponent === 31 ? 255 : exponent + 112) << 23) | (fraction << 13);
  return sign * (float[0] as number);
}

/** The bits of the nearest half to a `value` within ±MAX_HALF. */
export function toHalf(value: number): number {
  const sign = value < 0 ? 0x8000 : 0;
  const size = Math.abs(value);
  if (size < MIN_NORMAL) return sign | Math.round(size * 2 ** 24);
  float[0] = size;
  return sign | ((((floatBits[0] as number) + 0x1000) >>> 13) - (112 << 10));
}
