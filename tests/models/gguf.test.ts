import { createHash } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gguf } from '@huggingface/gguf';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fromHalf } from '../../src/models/convert/half.js';
import { findModel } from '../../src/models/find.js';
import { architectureOf, readHeader } from '../../src/models/gguf/header.js';
import { pickFile } from '../../src/models/gguf/names.js';
import { convertModel, listModels, pullModel, removeModel, verifyModel } from '../../src/node/models/index.js';
import { fakeHub, staticHost } from '../support/hub.js';
import { tinyTwins } from '../support/tiny-gguf.js';
import { checkpoint, damage, failure, flipped, quickLibrary, readJson, scratch, started } from './scratch.js';

const tiny = await tinyTwins();
const small = readFileSync(join(tiny.gguf, 'model.gguf'));
/** Two pieces. What follows the last tensor belongs to the file as much as the rest. */
const large = Buffer.concat([small, Buffer.alloc(17 * 2 ** 20, 'weights')]);

const storedBytes = ({ directory }) =>
  readJson(directory, 'sead-model.json').splits.map((pieces) =>
    Buffer.concat(pieces.map((path) => readFileSync(join(directory, path)))),
  );

function folderOf(files) {
  const folder = scratch();
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
  return folder;
}

/** A hub that lists GGUFs with their SHA-256, as the real one does. `serve` may change a file's answer. */
async function ggufHub(id, files, more = {}) {
  const listing = Object.entries(files).map(([path, bytes]) => {
    const oid = createHash('sha256').update(bytes).digest('hex');
    return { path, oid, size: bytes.length, lfs: { oid } };
  });
  const intercept = (file) => (file.path.includes('/api/') ? Buffer.from(JSON.stringify(listing)) : hub.serve?.(file));
  const hub = await started(fakeHub({ [id]: folderOf(files), ...more }, { intercept }));
  return Object.assign(hub, { place: { hub: hub.url, home: scratch() } });
}

describe('writing', () => {
  test('every weight keeps its value', async () => {
    const { tensors, shards } = readJson(tiny.onnx, 'sead-model.json');
    const stored = (name) => {
      const entry = tensors.find((tensor) => tensor.name === name);
      return (
        entry &&
        readFileSync(join(tiny.onnx, 'onnx', shards[entry.shard])).subarray(entry.offset, entry.offset + entry.size)
      );
    };
    const plane = (prefix) => {
      const [codes, scales] = [stored(`${prefix}codes`), stored(`${prefix}scales`)];
      return (at) =>
        codes ? (((codes[at >> 1] >> ((at % 2) * 4)) & 15) - 8) * fromHalf(scales.readUint16LE((at >> 5) * 2)) : 0;
    };
    const { tensorInfos, tensorDataOffset } = await gguf(join(tiny.gguf, 'model.gguf'), { allowLocalFile: true });
    for (const [ours, theirs] of [
      ['model.embed_tokens', 'token_embd.weight'],
      ['model.layers.1.mlp.down_proj', 'blk.1.ffn_down.weight'],
    ]) {
      const { offset, shape, dtype } = tensorInfos.find(({ name }) => name === theirs);
      const decode = (at) => {
        const block = small.subarray(Number(tensorDataOffset + offset) + (at >> 5) * (dtype === 8 ? 34 : 18));
        const level =
          dtype === 8 ? block.readInt8(2 + (at % 32)) : ((block[2 + (at % 16)] >> (at & 16 ? 4 : 0)) & 15) - 8;
        return level * fromHalf(block.readUint16LE(0));
      };
      const [coarse, fine] = [plane(`${ours}.`), plane(`${ours}.fine_`)];
      const all = Array.from({ length: Number(shape[0] * shape[1]) }, (_, at) => at);
      expect(all.filter((at) => decode(at) !== coarse(at) + fine(at))).toEqual([]);
      expect(all.some(decode)).toBe(true);
    }
  });

  test('convert writes it from safetensors or from ONNX, with a prompt, and takes no other way', async () => {
    const [direct, second] = [scratch(), scratch()];
    const promptFile = join(folderOf({ 'p.txt': Buffer.from('\uFEFFGuard.\r\n', 'utf16le') }), 'p.txt');
    const summary = await convertModel(tiny.source, { out: direct, to: 'gguf', promptFile });
    expect(summary).toMatchObject({ format: 'gguf', precisions: ['Q4_0'], hasPrompt: true });
    expect(readdirSync(direct).sort()).toEqual(['model.gguf', 'prompt.txt', 'sead-model.json']);
    expect(readFileSync(join(direct, 'prompt.txt'), 'utf8')).toBe('Guard.');
    await convertModel(tiny.onnx, { out: second, to: 'gguf' });
    for (const out of [direct, second]) expect(readFileSync(join(out, 'model.gguf')).equals(small)).toBe(true);
    await expect(convertModel(direct, { out: scratch(), to: 'onnx' })).rejects.toThrow('cannot become onnx');
  });

  test('a tokenizer that GGUF cannot name is refused', async () => {
    const converting = convertModel(await checkpoint(), { out: scratch(), to: 'gguf' });
    await expect(converting).rejects.toMatchObject(failure('model_invalid', /no name in GGUF/));
  });
});

test('a repository gives Q4_K_M, the quantisation named, or its only model', () => {
  const names = [
    'm.IQ4_XS.gguf',
    'mmproj-m.Q4_K_M.gguf',
    'm.Q4_K_M.gguf',
    'm-q8_0-00002-of-00002.gguf',
    'm-q8_0-00001-of-00002.gguf',
  ];
  expect(pickFile('r', names)).toBe('m.Q4_K_M.gguf');
  expect(pickFile('r', names, 'Q8_0')).toBe('m-q8_0-00001-of-00002.gguf');
  expect(pickFile('r', ['README.md', 'only.gguf'])).toBe('only.gguf');
  expect(() => pickFile('r', names, 'Q4_K')).toThrow('one of: IQ4_XS, Q4_K_M, q8_0.');
});

describe('from a hub', () => {
  test('sage-4b-gguf counts as SAGE-4B, says whose conversion it is, and gets the trained prompt', async () => {
    const dataset = folderOf({ 'validation.jsonl': '{"messages": [{"role": "system", "content": "Trained."}]}\n' });
    const files = { 'SEAD-SAGE-4B.Q4_K_M.gguf': small, 'SEAD-SAGE-4B.Q4_0.gguf': flipped(small) };
    const { place } = await ggufHub('mradermacher/SEAD-SAGE-4B-GGUF', files, {
      'datasets/EverywhereSafety/SEAD-SFT-v1': dataset,
    });
    const model = await pullModel('mradermacher/SEAD-SAGE-4B-GGUF', place);
    expect(model).toMatchObject({ name: 'sage-4b-gguf', standIn: false, notice: expect.stringContaining('community') });
    expect(readFileSync(join(model.directory, 'prompt.txt'), 'utf8')).toBe('Trained.');
    expect(storedBytes(model)[0].equals(small)).toBe(true);
    expect(storedBytes(await pullModel('sage-4b-gguf:q4_0', place))[0].equals(flipped(small))).toBe(true);
    for (const { ref } of await listModels(place)) expect((await removeModel(ref, place)).removed).toBe(true);
    expect(await listModels(place)).toEqual([]);
  });

  test('finding stores nothing; a download resumes, is mended by the piece, and meets its hash', async () => {
    const hub = await ggufHub('a/b', { 'b.Q4_K_M.gguf': large });
    const found = await findModel('a/b', quickLibrary(hub.place));
    expect(found).toMatchObject({
      format: 'gguf',
      downloadBytes: large.length,
      architecture: { layers: 2, headDim: 32 },
    });
    expect(await listModels(hub.place)).toEqual([]);

    const controller = new AbortController();
    const onProgress = ({ loaded }) => loaded > 16 * 2 ** 20 && controller.abort();
    await expect(pullModel('a/b', { ...hub.place, signal: controller.signal, onProgress })).rejects.toThrow();
    const starts = [];
    hub.serve = ({ start }) => void (start && starts.push(start / 2 ** 20));
    const model = await pullModel('a/b', hub.place);
    damage(join(model.directory, 'gguf/0-1.bin'));
    expect(await verifyModel('a/b', hub.place)).toMatchObject({ ok: false, damaged: ['gguf/0-1.bin'] });
    await pullModel('a/b', hub.place);
    expect(starts).toEqual([16, 16]);
    expect(storedBytes(model)[0].equals(large)).toBe(true);
  });

  test('bytes that are not the published ones are refused, and not kept', async () => {
    const hub = await ggufHub('a/b', { 'b.gguf': large });
    hub.serve = ({ body }) => Buffer.from(body).fill(0, 2 ** 22, 2 ** 22 + 1);
    await expect(pullModel('a/b', hub.place)).rejects.toMatchObject(failure('model_invalid', /published hash/));
    hub.serve = undefined;
    expect(storedBytes(await pullModel('a/b', hub.place))[0].equals(large)).toBe(true);
  });
});

describe('from a URL or a path', () => {
  test('any file of a split names all of it, and one that was renamed is refused', async () => {
    const { gguf: folder } = await tinyTwins({ splitBytes: 100_000 });
    const names = readdirSync(folder).filter((name) => name.endsWith('.gguf'));
    const host = await started(staticHost(folder));
    const place = { home: scratch() };
    const model = await pullModel(`${host.model}${names[1]}?signature=1`, place);
    expect((await verifyModel(host.model + names[0], place)).ok).toBe(true);
    expect(storedBytes(model)).toEqual(names.map((name) => readFileSync(join(folder, name))));
    expect(model.parameters).toBe(readJson(folder, 'sead-model.json').parameters);
    copyFileSync(join(folder, names[0]), join(folder, 'alone.gguf'));
    await expect(findModel(join(folder, 'alone.gguf'), quickLibrary())).rejects.toThrow(`one of ${names.length} files`);
  });

  test.each([
    [/cut short/, small.subarray(0, -1000)],
    [/cannot be read as GGUF/, Buffer.from('version https://git-lfs.github.com/spec/v1')],
    [/chat template/, Buffer.from(small.toString('latin1').replace('chat_template', 'chat_tempest_'), 'latin1')],
  ])('a file is refused: %s', async (message, bytes) => {
    const path = join(folderOf({ 'm.gguf': bytes }), 'm.gguf');
    await expect(findModel(path, quickLibrary())).rejects.toMatchObject(failure('model_invalid', message));
  });

  test('a damaged header is read or refused, and nothing else', async () => {
    const edits = fc.array(fc.tuple(fc.nat(900), fc.nat(255)), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(edits, async (changes) => {
      const bytes = Buffer.from(small);
      for (const [at, byte] of changes) bytes[at] = byte;
      const reading = readHeader(new Blob([bytes]).stream(), 'm').then((header) => architectureOf(header, 'm'));
      await reading.then(
        ({ layers }) => expect(layers).toBeGreaterThan(0),
        ({ code }) => expect(code).toBe('model_invalid'),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });
});
