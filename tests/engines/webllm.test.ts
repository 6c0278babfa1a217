// What can be shown without a compiled model library. tests/real/webllm.real.ts has the rest.
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Decoder } from '../../src/engines/decoding/decoder.js';
import { withoutMergeRace } from '../../src/engines/webllm/merge-race.js';
import { mockMlcModel, ropeKernel } from '../models/mlc-library.js';
import { failure, started } from '../models/scratch.js';
import { launchBrowser } from '../support/browser.js';
import { staticHost } from '../support/static.js';

test("runs keep to the library's limits, and leave the cache holding each prompt", async () => {
  const prompts = fc.array(fc.tuple(fc.nat(60), fc.array(fc.nat(1), { minLength: 1, maxLength: 40 }), fc.nat()));
  const size = fc.integer({ min: 1, max: 12 });
  const property = fc.asyncProperty(size, size, size, prompts, async (maxBatch, maxRows, batch, prompts) => {
    let [cache, computed] = [[], 0];
    const run = async (kept, fresh, rows) => {
      expect(kept <= cache.length && fresh.length <= maxBatch && rows <= Math.min(maxRows, fresh.length)).toBe(true);
      cache = [...cache.slice(0, kept), ...fresh];
      computed += fresh.length;
      return new Float32Array(rows);
    };
    const network = new Decoder({ limits: { maxBatch, maxRows }, run }, batch);
    for (const [shared, more, choice] of prompts) {
      const tokens = [...cache.slice(0, shared), ...more];
      const rows = 1 + (choice % Math.min(network.maxRows, more.length));
      computed = 0;
      expect(await network.logitsAfter(tokens, { rows, background: choice % 3 === 0 })).toHaveLength(rows);
      expect(cache).toEqual(tokens);
      expect(computed).toBeLessThanOrEqual(more.length);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test('only the kernel that merges attention gets a barrier, before it stores', () => {
  const kernel = (name, buffer, barrier = '') =>
    `fn ${name}(\n) {\n  a = ${buffer}[0];\n${barrier}  ${buffer}[0] = a;\n}`;
  for (const [name, buffer] of [
    ['merge_state_inplace_kernel', 'S'],
    ['tir_attention_merge_state_kernel', 'S_ptr'],
  ]) {
    expect(withoutMergeRace(kernel(name, buffer))).toBe(kernel(name, buffer, '  storageBarrier();\n'));
  }
  expect(withoutMergeRace(kernel('rms_norm_kernel', 'S'))).toBe(kernel('rms_norm_kernel', 'S'));
});

test('a page refuses a library that was swapped for a wrong one, and fetches only what it needs', async () => {
  const site = await started(
    staticHost({
      '/sead/': 'dist/browser',
      '/theta/': await mockMlcModel({}, { kernels: ropeKernel(1e6) }),
      '/types/': await mockMlcModel({}, { quantization: 'q4f16_1' }),
      '/mock/': await mockMlcModel({}),
      '/half/': await mockMlcModel({ quantization: 'q4f16_1' }),
    }),
  );
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site.url);
  const failureOf = (model, options = {}) =>
    page.evaluate(`import('/sead/index.js')
      .then(({ loadModel }) => loadModel('${model}', ${JSON.stringify(options)}))
      .catch(({ code, message }) => ({ code, message }))`);
  const fetched = (pattern) => site.requests.map(({ url }) => url).filter((url) => pattern.test(url));

  expect(await failureOf('/half/', { precision: 'q4' })).toMatchObject(failure('device_unsupported', /only on WebGPU/));
  expect(fetched(/^\/half|webllm/)).toEqual(['/half/sead-model.json']);
  expect(await failureOf('/theta/')).toMatchObject(failure('model_invalid', /rope theta of 1000000/));
  expect(await failureOf('/types/')).toMatchObject(
    failure('model_invalid', /float16 \[2048,2\], which its weights lack/),
  );
  expect(await failureOf('/mock/')).toMatchObject(failure('model_invalid', /not built for this version of WebLLM/));
  expect(new Set(fetched(/webllm|runtime|gguf/))).toEqual(new Set(['/sead/sead-webllm.js']));
});
