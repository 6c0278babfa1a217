import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { findModel } from '../../src/models/find.js';
import { convertModel, listModels, pullModel, removeModel, verifyModel } from '../../src/node/models/index.js';
import { fakeHub, staticHost } from '../support/hub.js';
import {
  checkpoint,
  converted,
  damage,
  expectWhole,
  failure,
  flipped,
  largeCheckpoint,
  quickLibrary,
  scratch,
  started,
} from './scratch.js';

const ID = 'owner/tiny';
const SAGE = 'EverywhereSafety/SEAD-SAGE-4B';
const DATASET = 'datasets/EverywhereSafety/SEAD-SFT-v1';

let small: string;
let large: string;
beforeAll(async () => {
  [small, large] = [await checkpoint({ files: 2 }), await largeCheckpoint()];
});
afterEach(() => vi.unstubAllEnvs());

async function hubWith(repositories, behaviour = {}) {
  const hub = await started(fakeHub(repositories, behaviour));
  const place = { hub: hub.url, home: scratch() };
  return { hub, place, library: quickLibrary(place) };
}

const promptOf = ({ directory }) => readFileSync(join(directory, 'prompt.txt'), 'utf8');
const rangesAsked = (hub) => hub.requests.flatMap(({ headers }) => headers.range ?? []);

test('a hub model is converted as it downloads, and then loads without a request', async () => {
  const { hub, library } = await hubWith({ [ID]: small });
  const found = await findModel(ID, library);
  const total = [1, 2].reduce((sum, n) => sum + statSync(join(small, `model-${n}-of-2.safetensors`)).size, 0);
  expect(found).toMatchObject({ name: ID, standIn: true, stored: false, downloadBytes: total });
  expect(found.architecture).toMatchObject({ layers: 2, kvHeads: 1, headDim: 32, vocabSize: 2048 });
  const progress = [];
  await found.obtain({ onProgress: (step) => progress.push(step) });
  expect(progress.at(-1)).toEqual({ phase: 'convert', loaded: total, total });

  hub.requests.length = 0;
  const again = await findModel(ID, library);
  await expectWhole(await again.obtain());
  expect({ ...again, obtain: 0 }).toEqual({ ...found, stored: true, downloadBytes: 0, obtain: 0 });
  expect(hub.requests).toEqual([]);
});

test.each(['model-2-of-2.safetensors', 'tokenizer.json'])('%s must have its published hash', async (name) => {
  const intercept = ({ path, body }) => (path.endsWith(name) ? flipped(body) : body);
  const { hub, place } = await hubWith({ [ID]: small }, { intercept });
  await expect(pullModel(ID, place)).rejects.toMatchObject(failure('model_invalid', new RegExp(`${name}.*hash`)));
  expect(await listModels(place)).toMatchObject([{ ref: ID, complete: false }]);
  hub.behaviour.intercept = undefined;
  await pullModel(ID, place);
  expect(await verifyModel(ID, place)).toMatchObject({ ok: true });
});

describe('a conversion that was interrupted', () => {
  async function interrupt(library) {
    const stop = new AbortController();
    const onProgress = ({ loaded, total }) => loaded > total * 0.95 && stop.abort();
    const found = await findModel(ID, library);
    await expect(found.obtain({ signal: stop.signal, onProgress })).rejects.toMatchObject({ code: 'aborted' });
    return found.downloadBytes;
  }

  test('resumes after its last whole shard, and a damaged shard is made again alone', async () => {
    const { hub, library } = await hubWith({ [ID]: large });
    const total = await interrupt(library);
    const found = await findModel(ID, library);
    expect(found.stored).toBe(false);
    expect(found.downloadBytes).toBeLessThan(total / 10);
    const { directory, manifest } = await found.obtain();
    damage(join(directory, 'onnx', manifest.shards[1]));
    const mended = await (await findModel(ID, library)).obtain();
    await expectWhole(mended);
    expect(mended.manifest).toEqual(manifest);
    expect(rangesAsked(hub)).toEqual(Array(2).fill(`bytes=${total - found.downloadBytes}-`));
  });

  test('still notices bytes that were wrong before the interruption', async () => {
    const spoilStart = ({ path, body }) =>
      path.endsWith('.safetensors') ? Buffer.from(body).fill(1, 1e6, 1e6 + 2) : body;
    const { hub, library, place } = await hubWith({ [ID]: large }, { intercept: spoilStart });
    await interrupt(library);
    hub.behaviour.intercept = undefined;
    await expect(pullModel(ID, place)).rejects.toMatchObject(failure('model_invalid', /published hash/));
    expect((await findModel(ID, library)).downloadBytes).toBe(statSync(join(large, 'model.safetensors')).size);
  });
});

describe('several processes', () => {
  const script = resolve(`node_modules/.cache/pull-${process.pid}.mjs`);
  beforeAll(() => {
    const contents = `import { pullModel } from './src/node/models/index.js'; await pullModel(process.argv[2]);`;
    const stdin = { contents, resolveDir: process.cwd() };
    return build({ stdin, bundle: true, format: 'esm', platform: 'node', packages: 'external', outfile: script });
  });

  function pullElsewhere(ref, { hub, home }) {
    const env = { ...process.env, HF_ENDPOINT: hub, SEAD_HOME: home };
    const child = spawn(process.execPath, [script, ref], { env, stdio: 'inherit' });
    onTestFinished(() => void child.kill());
    return child;
  }

  test('download a model once between them', async () => {
    const slowly = ({ body, response }) => {
      setTimeout(() => response.end(body), 100);
      return response;
    };
    const { hub, place } = await hubWith({ [ID]: await converted() }, { intercept: slowly });
    const exits = await Promise.all([1, 2, 3].map(() => once(pullElsewhere(ID, place), 'exit')));
    expect(exits.map(([code]) => code)).toEqual([0, 0, 0]);
    expect(hub.requests.filter(({ url }) => url.includes('weights-00'))).toHaveLength(1);
    expect(await verifyModel(ID, place)).toMatchObject({ ok: true });
  });

  test('one that is killed leaves no model, and a lock that is waited for until it is stale', async () => {
    const killAtTokenizer = ({ path, response }) =>
      path.endsWith('tokenizer.json') && child.kill('SIGKILL') ? response : undefined;
    const { hub, place } = await hubWith({ [ID]: await converted() }, { intercept: killAtTokenizer });
    const child = pullElsewhere(ID, place);
    await once(child, 'exit');
    hub.behaviour.intercept = undefined;
    expect(await listModels(place)).toMatchObject([{ ref: ID, complete: false }]);
    await expect(pullModel(ID, { ...place, signal: AbortSignal.timeout(700) })).rejects.toMatchObject({
      code: 'aborted',
    });

    const store = join(place.home, 'models');
    utimesSync(
      join(
        store,
        readdirSync(store).find((name) => name.endsWith('.lock')),
      ),
      0,
      0,
    );
    await pullModel(ID, place);
    expect(hub.requests.filter(({ url }) => url.includes('weights-00'))).toHaveLength(1);
  });
});

test('HF_TOKEN goes to the hub, and neither where it redirects nor to a URL', async () => {
  vi.stubEnv('HF_TOKEN', 'test-token');
  const cdn = await started(staticHost(small));
  const intercept = ({ path, response }) => {
    if (!path.endsWith('.safetensors')) return undefined;
    response.writeHead(302, { location: cdn.model + path.split('/').at(-1) }).end();
    return response;
  };
  const { hub, place } = await hubWith({ [ID]: small }, { intercept });
  await pullModel(ID, place);
  await pullModel(cdn.model, place);
  const tokensAt = ({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization))];
  expect([tokensAt(hub), tokensAt(cdn)]).toEqual([['Bearer test-token'], [undefined]]);
});

describe('sage-4b', () => {
  function dataset() {
    const folder = scratch();
    const record = (content) =>
      JSON.stringify({
        ...{ sample_id: 's1', split: 'validation', label: 'pass' },
        defender_details: {
          agentic_messages: [
            { role: 'system', content },
            { role: 'user', content: 'Hi' },
          ],
        },
      });
    writeFileSync(join(folder, 'validation.jsonl'), `\uFEFF${record('Trained prompt.')}\r\n${record('Another.')}\r\n`);
    return folder;
  }

  test("takes its prompt from the dataset's first record, and is no stand-in even once hosted elsewhere", async () => {
    const endless = ({ path, body, response }) =>
      path.endsWith('.jsonl') && response.write(body) ? response : undefined;
    const { hub, place } = await hubWith({ [SAGE]: small, [DATASET]: dataset() }, { intercept: endless });
    await pullModel('sage-4b', place);
    hub.sent.clear();
    const out = await convertModel(SAGE, { ...place, out: scratch() });
    expect(promptOf(out)).toBe('Trained prompt.');
    expect([...hub.sent.keys()].join()).not.toContain('tokenizer.json');
    const host = await started(staticHost(out.directory));
    expect(await findModel(host.model, quickLibrary())).toMatchObject({ name: 'sage-4b', standIn: false });
  });

  test('goes without a prompt until a pull can reach the dataset', async () => {
    const repositories = { [SAGE]: small };
    const { place } = await hubWith(repositories);
    expect(await pullModel('sage-4b', place)).toMatchObject({ hasPrompt: false, standIn: false });
    repositories[DATASET] = dataset();
    expect(promptOf(await pullModel('sage-4b', place))).toBe('Trained prompt.');
  });

  test("keeps the user's prompt through repairs and new versions", async () => {
    const source = await checkpoint();
    const { place } = await hubWith({ [SAGE]: source, [DATASET]: dataset() });
    const promptFile = join(scratch(), 'mine.txt');
    writeFileSync(promptFile, 'A prompt of my own.');
    const first = await pullModel('sage-4b', { ...place, promptFile });
    damage(join(first.directory, 'prompt.txt'));
    expect(await verifyModel('sage-4b', place)).toMatchObject({ ok: false, damaged: ['prompt.txt'] });
    expect(promptOf(await pullModel('sage-4b', place))).toBe('A prompt of my own.');
    cpSync(await checkpoint({ seed: 2 }), source, { recursive: true });
    const second = await pullModel('sage-4b', place);
    expect([second.directory === first.directory, promptOf(second)]).toEqual([false, 'A prompt of my own.']);
  });
});

test('stored models are listed and removed, and a folder that a ref names is left alone', async () => {
  const { place } = await hubWith({ [ID]: small });
  await pullModel(ID, place);
  await pullModel(small, place);
  const listed = await listModels(place);
  expect(listed.map(({ ref }) => ref).sort()).toEqual([small, ID].sort());
  for (const { ref, bytes } of listed) expect(await removeModel(ref, place)).toEqual({ removed: true, bytes });
  expect([await listModels(place), await removeModel(ID, place)]).toEqual([[], { removed: false, bytes: 0 }]);
  await expect(verifyModel(ID, place)).rejects.toMatchObject({ code: 'invalid_input' });
  expect(readdirSync(small)).toContain('config.json');
});
