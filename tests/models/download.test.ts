import { cpSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { findModel } from '../../src/models/find.js';
import { diskFolder, storageFailed } from '../../src/node/models/disk.js';
import { staticHost } from '../support/hub.js';
import {
  checkpoint,
  converted,
  damage,
  editJson,
  expectWhole,
  failure,
  flipped,
  quickLibrary,
  readJson,
  scratch,
  started,
  tree,
} from './scratch.js';

let model: string;
let shard: string;
beforeAll(async () => {
  model = await converted();
  shard = `onnx/${readJson(model, 'sead-model.json').shards[0]}`;
});

const obtain = async (ref, library, options = {}) => (await findModel(ref, library)).obtain(options);
const requestsFor = (host, path) => host.requests.filter(({ url }) => url.endsWith(path));

function copyOfModel() {
  const copy = scratch();
  cpSync(model, copy, { recursive: true });
  return copy;
}

/** Sends 20 kB of the first shard and then calls `then`, for the first `times` requests. */
function cutShard(then, times = 1) {
  let cuts = 0;
  return ({ path, body, response }) => {
    if (!path.endsWith(shard) || cuts++ >= times) return undefined;
    response.write(body.subarray(0, 20_000), () => setTimeout(() => then(response), 30));
    return response;
  };
}

test('finding fetches no weights, obtaining reports progress, and a stored model needs no network', async () => {
  const [host, library] = [await started(staticHost(model)), quickLibrary()];
  const found = await findModel(host.model.slice(0, -1), library);
  expect(found).toMatchObject({ name: 'tiny-qwen3', stored: false, largestTensorBytes: 16_384 * 16 * 4 });
  expect(host.requests.map(({ url }) => url)).toEqual(['/model/sead-model.json']);

  const progress = [];
  await expectWhole(await found.obtain({ onProgress: (step) => progress.push(step) }));
  expect(progress.at(-1)).toEqual({ phase: 'download', loaded: found.downloadBytes, total: found.downloadBytes });
  expect(progress).toEqual(progress.toSorted((a, b) => a.loaded - b.loaded));

  await host.close();
  const again = await findModel(host.model, library);
  expect(again).toMatchObject({ stored: true, downloadBytes: 0, weightBytes: found.weightBytes });
  await expectWhole(await again.obtain());
});

test("a URL's query goes with every request, and is not stored", async () => {
  const [host, library] = [await started(staticHost(model)), quickLibrary()];
  await obtain(`${host.model}?signature=1`, library);
  expect(host.requests.filter(({ url }) => !url.endsWith('?signature=1'))).toEqual([]);
  expect(await findModel(`${host.model}?signature=2`, library)).toMatchObject({ stored: true });
});

describe('a bad connection', () => {
  test.each([
    ['drops', true, (response) => response.destroy()],
    ['ends early without saying so', true, (response) => response.end()],
    ['stalls', true, () => {}],
    ['drops, on a host without Range', false, (response) => response.destroy()],
  ])('that %s is taken up where it stopped', async (_, range, then) => {
    const host = await started(staticHost(model, { range, intercept: cutShard(then) }));
    const library = quickLibrary();
    library.network.stallMs = 1000;
    await expectWhole(await obtain(host.model, library));
    expect(requestsFor(host, shard).map(({ headers }) => headers.range)).toEqual([undefined, 'bytes=20000-']);
  });

  test('is retried through server errors, but not for ever', async () => {
    let errors = 3;
    const intercept = ({ path, response }) =>
      path.endsWith(shard) && errors-- > 0 ? response.writeHead(503).end() : undefined;
    const host = await started(staticHost(model, { intercept }));
    await expectWhole(await obtain(host.model, quickLibrary()));
    errors = Infinity;
    await expect(obtain(host.model, quickLibrary())).rejects.toMatchObject(failure('model_unreachable', /503/));
  });
});

test('an aborted download is not usable, and resumes in the middle of its file', async () => {
  const stop = new AbortController();
  const [host, library] = [await started(staticHost(model, { intercept: cutShard(() => {}) })), quickLibrary()];
  const first = await findModel(host.model, library);
  const onProgress = ({ loaded }) => loaded > 0 && setTimeout(() => stop.abort(), 100);
  await expect(first.obtain({ signal: stop.signal, onProgress })).rejects.toMatchObject({ code: 'aborted' });
  const second = await findModel(host.model, library);
  expect(second).toMatchObject({ stored: false, downloadBytes: first.downloadBytes - 20_000 });
  await expectWhole(await second.obtain());
  expect(requestsFor(host, shard).at(-1).headers.range).toBe('bytes=20000-');
});

test('a file that arrives changed is never kept', async () => {
  const intercept = ({ path, body }) => (path.endsWith(shard) ? flipped(body) : body);
  const [host, library] = [await started(staticHost(model, { intercept })), quickLibrary()];
  await expect(obtain(host.model, library)).rejects.toMatchObject(failure('model_invalid', /weights-00.*hash/));
  expect(await findModel(host.model, library)).toMatchObject({ stored: false });
  host.behaviour.intercept = undefined;
  await expectWhole(await obtain(host.model, library));
});

test('a damaged stored file is fetched again, alone; without a network that is said', async () => {
  const [host, library] = [await started(staticHost(model)), quickLibrary()];
  const { directory } = await obtain(host.model, library);
  damage(join(directory, shard));
  host.sent.clear();
  await expectWhole(await obtain(host.model, library));
  expect([...host.sent.keys()]).toEqual(['/model/sead-model.json', `/model/${shard}`]);

  truncateSync(join(directory, 'sead-model.json'), 100);
  await expectWhole(await obtain(host.model, library));

  rmSync(join(directory, shard));
  await host.close();
  await expect(obtain(host.model, library)).rejects.toMatchObject(failure('model_unreachable', /damaged.*offline/));
});

test('a folder that is published again replaces the stored one once it is whole', async () => {
  const published = copyOfModel();
  const [host, library] = [await started(staticHost(published)), quickLibrary()];
  const old = await obtain(host.model, library);
  cpSync(await converted({ seed: 2 }), published, { recursive: true });
  const update = await findModel(host.model, library);
  expect(update.stored).toBe(false);

  host.behaviour.intercept = ({ response }) => response.destroy();
  await expect(update.obtain()).rejects.toMatchObject({ code: 'model_unreachable' });
  expect((await obtain(host.model, library)).manifest).toEqual(old.manifest);

  host.behaviour.intercept = undefined;
  host.sent.clear();
  expect((await update.obtain()).manifest).toEqual(readJson(published, 'sead-model.json'));
  expect([...host.sent.values()].reduce((a, b) => a + b)).toBe(update.downloadBytes);
  expect([...host.sent.keys()]).not.toContain('/model/tokenizer.json');
  expect(await library.names()).toHaveLength(1);
});

describe('a full disk', () => {
  test('is found before any weight is fetched', async () => {
    const host = await started(staticHost(model));
    const library = { ...quickLibrary(), freeBytes: async () => 1e6 };
    await expect(obtain(host.model, library)).rejects.toMatchObject(
      failure('storage_failed', /needs 2.* 1.0 MB are free/),
    );
    expect(requestsFor(host, shard)).toEqual([]);
  });

  test('that comes as a surprise leaves no usable model, and what was stored is not fetched again', async () => {
    const [host, library] = [await started(staticHost(model)), quickLibrary()];
    const noSpace = Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
    const folder = (name) => {
      const real = library.folder(name);
      return {
        ...real,
        write: async (path, bytes) => (path === 'tokenizer.json' ? storageFailed(noSpace) : real.write(path, bytes)),
      };
    };
    await expect(obtain(host.model, { ...library, folder })).rejects.toMatchObject(
      failure('storage_failed', /is full/),
    );
    expect(await findModel(host.model, library)).toMatchObject({ stored: false });
    await expectWhole(await obtain(host.model, library));
    expect(requestsFor(host, shard)).toHaveLength(1);
  });

  test('or any other failed write leaves no temporary file', async () => {
    const directory = scratch();
    const folder = diskFolder(directory);
    await folder.write('a/b', new Uint8Array(1));
    await expect(folder.write('a', new Uint8Array(1))).rejects.toMatchObject({ code: 'storage_failed' });
    expect(tree(directory)).toEqual(['a', 'a/b']);
  });
});

describe('errors say why', () => {
  test.each([401, 403, 404])('%d', async (status) => {
    const host = await started(staticHost(model, { intercept: ({ response }) => response.writeHead(status).end() }));
    const finding = findModel(`${host.model}`, quickLibrary());
    await expect(finding).rejects.toMatchObject(failure('model_unreachable', new RegExp(`answered ${status}`)));
  });

  test('an app that answers every path with its page', async () => {
    const host = await started(staticHost(scratch(), { spa: true }));
    await expect(findModel(host.model, quickLibrary())).rejects.toMatchObject(
      failure('model_unreachable', /HTML page/),
    );
  });

  test.each([
    [/\.\.\/escaped.*Invalid key/, (json) => Object.assign(json.files, { '../escaped': json.files['config.json'] })],
    [/\/escaped.*Invalid key/, (json) => Object.assign(json.files, { '/escaped': json.files['config.json'] })],
    [/shards\[0\].*plain path/, (json) => json.shards.unshift('..\\escaped')],
    [/graphs.q4.*plain path/, (json) => Object.assign(json.graphs, { q4: '%2e%2e/escaped' })],
    [/no hash for onnx\/extra/, (json) => json.shards.push('extra')],
    [/format 2.*Update sead/, (json) => Object.assign(json, { version: 2 })],
  ])('a manifest with %s', async (message, edit) => {
    const published = copyOfModel();
    editJson(join(published, 'sead-model.json'), edit);
    const host = await started(staticHost(published));
    await expect(findModel(host.model, quickLibrary())).rejects.toMatchObject(failure('model_invalid', message));
  });

  test.each([
    ['sage4b', 'invalid_options', /sage-4b/],
    ['', 'invalid_options', /names no model/],
    ['http://', 'invalid_options', /not valid/],
    ['./package.json', 'invalid_options', /is a file/],
    ['./no/such/folder', 'model_unreachable', /no.such.folder/],
  ])('the ref "%s"', async (ref, code, message) => {
    await expect(findModel(ref, quickLibrary())).rejects.toMatchObject(failure(code, message));
  });
});

describe('local folders', () => {
  test('a converted one is used in place, and checked', async () => {
    const [folder, library] = [copyOfModel(), quickLibrary()];
    const files = await obtain(folder, library);
    expect([files.directory, await library.names()]).toEqual([folder, []]);
    expect(await files.read(files.manifest.shards[0])).toEqual(await files.read(shard));
    writeFileSync(join(folder, 'unlisted'), '');
    await expect(files.read('unlisted')).rejects.toMatchObject({ code: 'model_invalid' });
    damage(join(folder, shard));
    await expect(obtain(folder, library)).rejects.toMatchObject(failure('model_invalid', /weights-00/));
  });

  test('safetensors are converted into the store, and again when they change', async () => {
    const [source, library] = [await checkpoint(), quickLibrary()];
    expect(await findModel(source, library)).toMatchObject({ stored: false, downloadBytes: 0 });
    const first = await obtain(source, library);
    expect(await findModel(source, library)).toMatchObject({ stored: true });
    cpSync(await checkpoint({ seed: 2 }), source, { recursive: true });
    expect((await obtain(source, library)).manifest.shards).not.toEqual(first.manifest.shards);
  });
});

test.each([{ range: false }, { spa: true }])(
  'safetensors at a URL convert, and anew when they change: %o',
  async (behaviour) => {
    const source = await checkpoint();
    const [host, library] = [await started(staticHost(source, behaviour)), quickLibrary()];
    expect((await obtain(host.model, library)).manifest.files).toEqual(readJson(model, 'sead-model.json').files);
    expect(await findModel(host.model, library)).toMatchObject({ stored: true });
    cpSync(await checkpoint({ seed: 2 }), source, { recursive: true });
    expect(await findModel(host.model, library)).toMatchObject({ stored: false });
  },
);
