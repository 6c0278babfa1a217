import { describe, expect, test } from 'vitest';
import { randomModel } from '../../src/models/random.js';
import references from '../fixtures/tiny-logits.json';
import { rounded } from './rounding.js';
import { gapToReference, largestGap, nativeLogits, tokens } from './run.js';
import { converted, readJson } from './scratch.js';

const ids = tokens(120, 2048);
const STEPS = [ids.slice(0, 70), ids.slice(70, 119), ids.slice(119)];

const logitsOf = async (options, precision) => (await nativeLogits(await converted(options), precision, STEPS)).flat();

describe('the unquantised graph matches PyTorch', () => {
  test.each(references)('$name', async (reference) => {
    const model = await converted({ ...reference.options, quantize: false });
    expect(gapToReference(await nativeLogits(model, 'f32', reference.steps), reference)).toBeLessThan(1e-3);
  });

  test('with matrices cut across shards', async () => {
    const model = await converted({ quantize: false, shardBytes: 100_000 });
    expect(readJson(model, 'sead-model.json').shards.length).toBeGreaterThan(8);
    expect(gapToReference(await nativeLogits(model, 'f32', references[0].steps), references[0])).toBeLessThan(1e-3);
  });
});

test.each([{ tied: true }, { tied: false, family: 'llama' }, { tied: true, shardBytes: 20_000 }])(
  'the 4-bit graph computes what the float graph does on the rounded weights: %o',
  async (options) => {
    const head = options.tied ? 'model.embed_tokens.weight' : 'lm_head.weight';
    const edit = (tensors) =>
      tensors.map((t) => (t.shape.length === 2 ? { ...t, data: rounded(t.data, t.name === head) } : t));
    const exact = await logitsOf({ ...options, dtype: 'F32', quantize: false, edit }, 'f32');
    expect(largestGap(await logitsOf({ ...options, dtype: 'F32' }, 'q4'), exact)).toBeLessThan(1e-4);
  },
);

test('the half-precision graph stays close to the full-precision one', async () => {
  const options = { shardBytes: 20_000 };
  expect(largestGap(await logitsOf(options, 'q4f16'), await logitsOf(options, 'q4'))).toBeLessThan(0.05);
});

test('a tied matrix is stored once, whichever names the checkpoint keeps it under', async () => {
  const asHead = (tensors) => ({ ...tensors[0], name: 'lm_head.weight' });
  const plain = await converted();
  for (const edit of [(all) => [asHead(all), ...all], (all) => [asHead(all), ...all.slice(1)]]) {
    expect(readJson(await converted({ edit }), 'sead-model.json')).toEqual(readJson(plain, 'sead-model.json'));
  }
});

test('a random model is the same for the same seed', async () => {
  const [first, again, other] = await Promise.all([randomModel(), randomModel(), randomModel(2)]);
  expect(again.manifest).toEqual(first.manifest);
  expect(other.manifest.shards[0]).not.toBe(first.manifest.shards[0]);
});
