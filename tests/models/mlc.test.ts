// The libraries here are mocks that cannot run. tests/real/webllm.real.ts uses a compiled one.
import { createHash } from 'node:crypto';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseDecoder } from '../../src/models/convert/decoder.js';
import { fromHalf, toHalf } from '../../src/models/convert/half.js';
import { NETWORK } from '../../src/models/http.js';
import { chooseLibrary, libraryAt } from '../../src/models/mlc/choose-library.js';
import { readModelLibrary } from '../../src/models/mlc/model-library.js';
import { convertModel, verifyModel } from '../../src/node/models/index.js';
import { sead } from '../support/cli.js';
import { fakeHub, staticHost } from '../support/hub.js';
import { serve } from '../support/server.js';
import { mockLibrary, mockLibraryFile, ropeKernel } from './mlc-library.js';
import { rounded } from './rounding.js';
import { checkpoint, converted, failure, largeCheckpoint, readJson, scratch, started, tree } from './scratch.js';

const source = await checkpoint();
const decoder = parseDecoder(readJson(source, 'config.json'), 'config');

async function toMlc(ref, library, options = {}) {
  const out = options.out ?? scratch();
  await convertModel(ref, { to: 'mlc', library, home: scratch(), ...options, out });
  return out;
}

/** Every weight of an MLC folder, decoded as MLC's kernels do. */
function decode(folder): Map<string, number[]> {
  const stored = new Map();
  for (const { dataPath, md5sum, records } of readJson(folder, 'tensor-cache.json').records) {
    const shard = readFileSync(join(folder, dataPath));
    expect(createHash('md5').update(shard).digest('hex')).toBe(md5sum);
    for (const { name, dtype, byteOffset, nbytes } of records) {
      const { buffer } = new Uint8Array(shard.subarray(byteOffset, byteOffset + nbytes));
      const Type = { uint32: Uint32Array, float32: Float32Array, float16: Uint16Array }[dtype];
      stored.set(name, Array.from(new Type(buffer), dtype === 'float16' ? fromHalf : Number));
    }
  }
  const weights = new Map();
  for (const [name, values] of stored) {
    if (name.endsWith('.weight')) weights.set(name, values);
    if (!name.endsWith('.q_weight')) continue;
    const scales = stored.get(name.replace('q_weight', 'q_scale'));
    const weightAt = (_, at) => (((values[at >> 3] >>> (4 * (at % 8))) & 15) - 7) * scales[at >> 5];
    weights.set(name.replace('q_weight', 'weight'), Array.from({ length: values.length * 8 }, weightAt));
  }
  return weights;
}

const largestGap = (a, b) => a.reduce((gap, value, at) => Math.max(gap, Math.abs(value - b[at])), 0);

describe('converting', () => {
  test.each([
    ['q4f32_1', true, 'q4'],
    ['q4f16_1', false, 'q4f16'],
  ])(
    '%s weights decode to those of the ONNX model, stacked as MLC takes them',
    async (quantization, tied, precision) => {
      const originals = new Map();
      const edit = (tensors) => tensors.toReversed().filter(({ name, data }) => originals.set(name, data));
      // Small shards cut the matrices into pieces.
      const onnx = await converted({ dtype: 'F32', tied, files: 3, edit, shardBytes: 4096, prompt: 'Judge.' });
      const out = await toMlc(onnx, await mockLibraryFile({ quantization, tied }));
      expect(await verifyModel(out)).toMatchObject({
        ok: true,
        format: 'mlc',
        precisions: [precision],
        hasPrompt: true,
      });

      const weights = decode(out);
      const STACKS = { c_attn: ['q_proj', 'k_proj', 'v_proj'], gate_up_proj: ['gate_proj', 'up_proj'] };
      expect(weights.size).toBe(tied ? 18 : 19);
      for (const [name, values] of weights) {
        const kind = name.split('.').at(-2);
        const original = (STACKS[kind] ?? [kind]).flatMap((part) => [...originals.get(name.replace(kind, part))]);
        expect(values).toHaveLength(original.length);
        if (kind.includes('norm')) {
          expect(values).toEqual(precision === 'q4' ? original : original.map((value) => fromHalf(toHalf(value))));
        } else if (kind === (tied ? 'embed_tokens' : 'lm_head')) {
          // ONNX has 8 bits here, and the 4 made from them are as good as 4 made from the source.
          const error = (weights) =>
            Math.sqrt(original.reduce((sum, value, at) => sum + (value - weights[at]) ** 2, 0));
          expect(error(values) / error(rounded(Float32Array.from(original), false))).toBeLessThan(1.02);
        } else expect(largestGap(values, rounded(Float32Array.from(original), false))).toBe(0);
      }
    },
  );

  test('an FP8 release converts too', async () => {
    const release = await checkpoint();
    cpSync('tests/fixtures/fp8/block', release, { recursive: true });
    const { vocab_size: vocab, tie_word_embeddings: tied } = readJson(release, 'config.json');
    const kernels = ropeKernel(parseDecoder(readJson(release, 'config.json'), 'config').ropeTheta);
    const library = await mockLibraryFile({ layers: 1, headDim: 16, hidden: 32, inner: 64, vocab, tied, kernels });
    expect(decode(await toMlc(release, library)).get('model.layers.0.self_attn.c_attn.weight')).toHaveLength(64 * 32);
  });

  test('the command writes a folder to host, with a library from a URL, and Node says where it can run', async () => {
    const library = await mockLibraryFile();
    const host = await started(staticHost(dirname(library)));
    const out = scratch();
    const flags = ['--to', 'mlc', '--library', `${host.model}model.wasm?key=1`, '--out', out];
    expect((await sead(['model', 'convert', source, ...flags])).stdout).toMatch(/as MLC, q4/);
    expect(host.requests.map(({ url }) => url)).toEqual(['/model/model.wasm?key=1']);
    expect(readFileSync(join(out, 'library.wasm')).equals(readFileSync(library))).toBe(true);
    expect(tree(out)).toEqual([
      ...['config.json', 'library.wasm', 'mlc-chat-config.json', expect.stringMatching(/^params_shard_0-\w+\.bin$/)],
      ...['sead-model.json', 'tensor-cache.json', 'tokenizer.json', 'tokenizer_config.json'],
    ]);
    const { json } = await sead(['doctor', '--model', out, '--json']);
    expect(JSON.stringify(json)).toMatch(/runs only on WebGPU \(with the command, add --browser\)/);
  });

  test('an interrupted conversion resumes, and fetches no finished shard again', async () => {
    const hub = await started(fakeHub({ 'a/b': await largeCheckpoint() }));
    const library = await mockLibraryFile({ vocab: 250_000 });
    const [out, stop] = [scratch(), new AbortController()];
    const onProgress = ({ loaded, total }) => loaded > total * 0.95 && stop.abort();
    const interrupted = toMlc('a/b', library, { out, hub: hub.url, signal: stop.signal, onProgress });
    await expect(interrupted).rejects.toMatchObject({ code: 'aborted' });
    hub.requests.length = 0;
    await toMlc('a/b', library, { out, hub: hub.url });
    const starts = hub.requests.map(({ headers }) => Number(/\d+/.exec(headers.range ?? '0')));
    expect(Math.max(...starts)).toBeGreaterThan(30e6);
    expect(await verifyModel(out)).toMatchObject({ ok: true });
  });

  test('what cannot work is refused before anything is written', async () => {
    const library = await mockLibraryFile();
    const mlc = await toMlc(source, library);
    const out = scratch();
    const refusals = [
      [source, await mockLibraryFile({ kernels: ropeKernel(1e6) }), {}, 'model_invalid', /rope theta of 1000000/],
      [source, join(out, 'absent.wasm'), {}, 'model_unreachable', /library cannot be read.*has no absent\.wasm/],
      [source, 'http://me:secret@127.0.0.1/a.wasm', {}, 'invalid_options', /^(?!.*secret).*password/],
      [await checkpoint({ family: 'llama' }), library, {}, 'model_invalid', /Only Qwen3/],
      [source, library, { quantize: false }, 'invalid_options', /without --no-quantize/],
      [source, library, { to: 'onnx' }, 'invalid_options', /--library goes with --to mlc/],
      [mlc, library, {}, 'invalid_options', /not MLC already/],
    ];
    for (const [ref, given, options, code, message] of refusals) {
      await expect(toMlc(ref, given, { out, ...options })).rejects.toMatchObject(failure(code, message));
    }
    expect(tree(out)).toEqual([]);
    writeFileSync(join(out, 'library.wasm'), 'mine');
    await expect(toMlc(source, library, { out })).rejects.toMatchObject(failure('invalid_options', /not ours/));
  });
});

describe('a library', () => {
  const read = (bytes) => readModelLibrary(bytes, decoder, 'It');

  test.each([
    ['another theta', { kernels: ropeKernel(1e6) }, /rope theta of 1000000, and the model has 5000000/],
    ['no theta', { kernels: '' }, /does not show which rope theta/],
    ['two thetas', { kernels: ropeKernel(5e6) + ropeKernel(1e4) }, /does not show which rope theta/],
    ['subgroups', { kernels: `enable subgroups;\n${ropeKernel(5e6)}` }, /uses subgroups/],
    ['another family', { metadata: { model_type: 'qwen2' } }, /"qwen2", not qwen3/],
    ['other weights', { quantization: 'q0f16' }, /"q0f16" weights/],
    ['another width', { inner: 128 }, /gate_up_proj.q_weight as uint32 \[256, 8\], not uint32 \[192, 8\]/],
    ['a layer more', { layers: 3 }, /it takes model\.layers\.2\./],
    ['a layer less', { layers: 1 }, /no place for model\.layers\.1\./],
    ['a head of its own', { tied: false }, /it takes lm_head/],
    ['no metadata', { metadata: { prefill_chunk_size: undefined } }, /no model library/],
  ])('with %s is refused', (_, options, message) => {
    expect(() => read(mockLibrary(options))).toThrow(expect.objectContaining(failure('model_invalid', message)));
  });

  test('that is cut short or changed is read, or refused as invalid', () => {
    const whole = mockLibrary();
    const place = fc.nat(whole.length - 1);
    const property = fc.property(place, place, fc.nat(255), (end, at, byte) => {
      expect(() => read(whole.subarray(0, end))).toThrow(expect.objectContaining({ code: 'model_invalid' }));
      try {
        expect(read(new Uint8Array(whole).with(at, byte)).tensors).toHaveLength(27);
      } catch (error) {
        expect(error).toMatchObject({ code: 'model_invalid' });
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("is the prebuilt one for SAGE-4B's network alone, and says what to do if that is out of reach", async () => {
    const shape = { layers: 36, heads: 32, kvHeads: 8, headDim: 128, hidden: 2560, inner: 9728, vocab: 151_936 };
    const architecture = { ...shape, hiddenSize: shape.hidden, vocabSize: shape.vocab };
    const sage = { ...decoder, architecture, intermediateSize: shape.inner };
    const host = await started(
      serve(({ url }, response) =>
        url === '/4b.wasm'
          ? response.end(mockLibrary({ ...shape, quantization: 'q4f16_1' }))
          : response.writeHead(404).end(),
      ),
    );
    const choose = (decoder, path) =>
      chooseLibrary({ name: 'it', decoder }, { prebuilt: libraryAt(host.url + path, NETWORK) });

    await expect(choose({ ...sage, ropeTheta: 1e6 }, '/4b.wasm')).rejects.toMatchObject(
      failure('invalid_options', /ropeTheta: 1000000, not 5000000.*--library/),
    );
    expect(host.requests).toEqual([]);
    expect((await choose(sage, '/4b.wasm')).tensors).toHaveLength(435);
    await expect(choose(sage, '/gone.wasm')).rejects.toMatchObject(
      failure('model_unreachable', /gone\.wasm answered 404.*give the file to --library/),
    );
  });
});
