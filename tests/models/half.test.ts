// On the CPU, which keeps most values in 32 bits, so only some of these could overflow.
// tests/real/half.real.ts does the same on WebGPU.
import { expect, test } from 'vitest';
import { HOPELESS, SURVIVABLE } from './overflowing.js';
import { largestGap, nativeLogits, tokens } from './run.js';
import { converted } from './scratch.js';

const ids = tokens(41, 2048);
const logitsOf = async (model, precision) =>
  (await nativeLogits(model, precision, [ids.slice(0, 40), ids.slice(40)])).flat();

test.each(Object.entries(SURVIVABLE))('half precision is right when %s outgrows it', async (_, options) => {
  const model = await converted(options);
  expect(largestGap(await logitsOf(model, 'q4f16'), await logitsOf(model, 'q4'))).toBeLessThan(0.05);
});

test.each(Object.entries(HOPELESS))('half precision gives no logits after an overflow in %s', async (_, options) => {
  const model = await converted(options);
  expect((await logitsOf(model, 'q4f16')).slice(0, 2048).every(Number.isNaN)).toBe(true);
  expect((await logitsOf(model, 'q4')).every(Number.isFinite)).toBe(true);
});
