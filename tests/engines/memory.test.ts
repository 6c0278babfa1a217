import { expect, onTestFinished, test } from 'vitest';
import { loadModel } from '../../dist/node/index.js';
import { bundle, launchBrowser } from '../support/browser.js';
import { staticHost } from '../support/static.js';
import { tinyModel } from '../support/tiny-model.js';

const MB = 2 ** 20;

test("in Node, an engine tells the size of its process and of its runtime's wasm memory", async () => {
  const model = await loadModel(await tinyModel(), { device: 'wasm' });
  const { gpu, wasm, process } = await (await model.load({})).memory();
  await model.close();
  expect(gpu).toBeUndefined();
  expect(wasm).toBeGreaterThanOrEqual(16 * MB);
  expect(process).toBeGreaterThan(wasm);
});

test('GPU buffers count until they or their device are destroyed, and wasm memories as they grow', async () => {
  const text = await bundle(`export * from './src/engines/device/memory.js'`);
  const [site, browser] = await Promise.all([staticHost({ '/memory.js': { text } }), launchBrowser()]);
  onTestFinished(() => Promise.all([browser.close(), site.close()]));
  const page = await browser.newPage();
  await page.goto(site.url);
  const readings = await page.evaluate(`(async () => {
    const read = (await import('/memory.js')).meterMemory();
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    const buffers = [1024, 4096].map((size) => device.createBuffer({ size, usage: GPUBufferUsage.STORAGE }));
    const given = new WebAssembly.Memory({ initial: 1 });
    // (module (memory (export "m") 2))
    const own = await WebAssembly.instantiate(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 5, 3, 1, 0, 2, 7, 5, 1, 1, 109, 2, 0));
    globalThis.kept = [buffers, given, own];
    return [read(), (buffers[0].destroy(), given.grow(1), read()), (device.destroy(), read())];
  })()`);
  const PAGE = 65_536;
  expect(readings).toEqual([{ gpu: 5120, wasm: 3 * PAGE }, { gpu: 4096, wasm: 4 * PAGE }, { wasm: 4 * PAGE }]);
});
