// A hub that serves a checkpoint of Qwen3-4B's shape. Its gigabytes are slices of one pool of random weights.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { bytesOf, sum } from '../../src/models/bytes.js';
import { parseDecoder, weightShapes } from '../../src/models/convert/decoder.js';
import { DTYPE_BYTES, elementsOf, encodeHeader } from '../../src/models/convert/safetensors.js';
import { encodeJson } from '../../src/models/text.js';
import { checkpoint, readJson } from '../models/scratch.js';
import { serve } from '../support/server.js';

const SHAPE = {
  num_hidden_layers: 36,
  num_attention_heads: 32,
  num_key_value_heads: 8,
  head_dim: 128,
  hidden_size: 2560,
  intermediate_size: 9728,
  vocab_size: 151_936,
  max_position_embeddings: 262_144,
};
const POOL = 2 ** 23;
const SLICE = 2 ** 19;

const bf16 = (floats) => Uint16Array.from(new Uint32Array(floats.buffer), (bits) => bits >>> 16);

function* contents(tensors) {
  let state = 1;
  const next = () => (state = (state * 48_271) % 2_147_483_647);
  const uniform = () => next() / 2 ** 30 - 1;
  const pools = {
    BF16: bf16(new Float32Array(POOL).map(() => 0.02 * (uniform() + uniform() + uniform()))),
    F8_E4M3: new Uint8Array(POOL).map(() => next() & 0xf7),
    F32: new Float32Array(POOL).map(() => 3e-4 + 1e-4 * uniform()),
  };
  const gains = bf16(new Float32Array(POOL).fill(1));
  for (const { shape, dtype } of tensors) {
    const pool = shape.length === 1 ? gains : pools[dtype];
    const slices = [];
    for (let left = elementsOf(shape); left > 0; left -= SLICE) {
      const start = next() % (POOL - SLICE);
      slices.push(bytesOf(pool.subarray(start, start + Math.min(left, SLICE))));
    }
    yield slices;
  }
}

/** With a stored `lm_head` although it is tied, as trainers often leave it. */
function tensorsOf(config, fp8) {
  const shapes = weightShapes({ ...parseDecoder(config, 'config'), tied: false });
  return [...shapes].flatMap(([name, shape]) => {
    if (!fp8 || !name.endsWith('_proj')) return { name: `${name}.weight`, shape, dtype: 'BF16' };
    return [
      { name: `${name}.weight`, shape, dtype: 'F8_E4M3' },
      { name: `${name}.weight_scale_inv`, shape: shape.map((length) => length / 128), dtype: 'F32' },
    ];
  });
}

/** Each file as a list of pieces. */
async function filesOf(fp8): Promise<Record<string, Uint8Array[]>> {
  const tiny = await checkpoint();
  const quantization = fp8 && { quantization_config: { quant_method: 'fp8', weight_block_size: [128, 128] } };
  const config = { ...readJson(tiny, 'config.json'), ...SHAPE, ...quantization };
  const tokenizer = readJson(tiny, 'tokenizer.json');
  for (const { id, content } of tokenizer.added_tokens) tokenizer.model.vocab[content] = id;
  for (let id = Object.keys(tokenizer.model.vocab).length; id < SHAPE.vocab_size; id++) {
    tokenizer.model.vocab[`token${id}`] = id;
  }
  const files = {
    'config.json': [encodeJson(config)],
    'tokenizer.json': [encodeJson(tokenizer)],
    'tokenizer_config.json': [readFileSync(join(tiny, 'tokenizer_config.json'))],
  };
  const all = tensorsOf(config, fp8);
  const weight_map = {};
  const slices = [...contents(all)];
  const tensors = all.map((tensor, at) => ({ ...tensor, slices: slices[at] }));
  for (const [index, part] of [tensors.slice(0, all.length >> 1), tensors.slice(all.length >> 1)].entries()) {
    // The order in which the safetensors library writes.
    part.sort((a, b) => DTYPE_BYTES[b.dtype] - DTYPE_BYTES[a.dtype] || (a.name < b.name ? -1 : 1));
    const path = `model-0000${index + 1}-of-00002.safetensors`;
    files[path] = [encodeHeader(part), ...part.flatMap(({ slices }) => slices)];
    for (const { name } of part) weight_map[name] = path;
  }
  return { ...files, 'model.safetensors.index.json': [encodeJson({ weight_map })] };
}

function* from(start, pieces) {
  for (const piece of pieces) {
    if (start < piece.length) yield piece.subarray(Math.max(0, start));
    start -= piece.length;
  }
}

/** Serves the checkpoint under any hub id. `bytes` is its size. */
export async function syntheticHub({ fp8 }: { fp8: boolean }) {
  const files = await filesOf(fp8);
  const listing = Object.entries(files).map(([path, pieces]) => {
    const oid = pieces.reduce((hash, piece) => hash.update(piece), createHash('sha256')).digest('hex');
    return { path, oid, lfs: { oid }, size: sum(pieces.map(({ length }) => length)) };
  });
  const server = await serve(({ url, headers }, response) => {
    if (url.startsWith('/api/')) return response.end(encodeJson(listing));
    const start = Number(/\d+/.exec(headers.range ?? '') ?? 0);
    response.statusCode = start > 0 ? 206 : 200;
    pipeline(Readable.from(from(start, files[url.split('/').at(-1)])), response, () => {});
  });
  return { ...server, bytes: sum(listing.map(({ size }) => size)) };
}
