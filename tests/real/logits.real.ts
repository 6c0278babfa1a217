// Converts SmolLM2-135M-Instruct from the hub. PyTorch's logits come from scripts/reference-logits.py.
import { beforeAll, expect, test } from 'vitest';
import { convertModel } from '../../src/node/models/index.js';
import reference from '../fixtures/smollm2-logits.json';
import { argmax, gapToReference, nativeLogits } from '../models/run.js';
import { scratch } from '../models/scratch.js';
import { divergence } from './divergence.js';

const TIMEOUT_MS = 600_000;

let exact: number[][];
let quantized: string;

beforeAll(async () => {
  const [home, plain] = [scratch(), scratch()];
  await convertModel('smollm2-135m', { home, out: plain, quantize: false });
  quantized = (await convertModel('smollm2-135m', { home, out: scratch() })).directory;
  exact = await nativeLogits(plain, 'f32', reference.steps);
}, TIMEOUT_MS);

test('the unquantised graph matches PyTorch to 1e-3', () => {
  const gap = gapToReference(exact, reference);
  console.info(`largest gap to PyTorch: ${gap.toExponential(1)}`);
  expect(gap).toBeLessThan(1e-3);
  expect(exact.map(argmax)).toEqual(reference.best);
});

test('the 4-bit graphs stay near it, and nearer to each other', { timeout: TIMEOUT_MS }, async () => {
  const q4 = await nativeLogits(quantized, 'q4', reference.steps);
  const q4f16 = await nativeLogits(quantized, 'q4f16', reference.steps);
  const [rounding, halving] = [divergence(exact, q4), divergence(q4, q4f16)];
  console.info(`divergence of q4 from f32: ${rounding.toFixed(3)}; of q4f16 from q4: ${halving.toExponential(1)}`);
  expect(rounding).toBeLessThan(0.15);
  expect(halving).toBeLessThan(1e-3);
});
