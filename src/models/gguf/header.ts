// Reads the start of a GGUF file, which describes all the rest.
import { GGMLFileQuantizationType, gguf } from '@huggingface/gguf';
import * as z from 'zod/mini';
import { messageOf, SeadError } from '../../common/errors.js';
import { validate } from '../../common/validate.js';
import { concat } from '../bytes.js';
import type { Architecture } from '../manifest.js';
import { tensorBytes } from './tensor-types.js';

export interface Header {
  metadata: Record<string, unknown>;
  tensors: { elements: number; size: number }[];
  /** Where the last tensor ends. */
  size: number;
}

/** The parser asks for one range after another, which `pieces` can serve without knowing of ranges. */
function asServer(pieces: AsyncIterator<Uint8Array>): typeof fetch {
  let rest: Uint8Array = new Uint8Array();
  return async (_, request) => {
    const [first = 0, last = 0] = new Headers(request?.headers).get('range')?.match(/\d+/g)?.map(Number) ?? [];
    const read = [rest];
    for (let length = rest.length; length <= last - first; ) {
      const next = await pieces.next();
      if (next.done) break;
      read.push(next.value);
      length += next.value.length;
    }
    const bytes = concat(read);
    rest = bytes.subarray(last - first + 1);
    return new Response(bytes.slice(0, last - first + 1));
  };
}

export async function readHeader(file: AsyncIterable<Uint8Array>, what: string): Promise<Header> {
  const pieces = file[Symbol.asyncIterator]();
  try {
    const parsed = await gguf('https://gguf.invalid/', { fetch: asServer(pieces) });
    let end = parsed.tensorInfoByteRange[1];
    const tensors = parsed.tensorInfos.map(({ name, shape, dtype, offset }) => {
      const elements = shape.reduce((product, length) => product * Number(length), 1);
      const size = tensorBytes(`${name} in ${what}`, dtype, elements);
      end = Math.max(end, Number(parsed.tensorDataOffset + offset) + size);
      return { elements, size };
    });
    if (!Number.isSafeInteger(end)) throw new Error('its tensors are impossibly large');
    return { metadata: { ...parsed.metadata }, tensors, size: end };
  } catch (cause) {
    if (cause instanceof SeadError) throw cause;
    throw new SeadError('model_invalid', `${what} cannot be read as GGUF: ${messageOf(cause)}`, { cause });
  } finally {
    await pieces.return?.();
  }
}

const count = z.coerce.number().check(z.int(), z.positive());

const network = z.object({
  block_count: count,
  context_length: count,
  embedding_length: count,
  'attention.head_count': count,
  'attention.head_count_kv': z.optional(count),
  'attention.key_length': z.optional(count),
});

const chat = z.object({
  'tokenizer.chat_template': z.string('expected a chat template; use a model that is tuned for chat'),
  'tokenizer.ggml.tokens': z.array(z.string()).check(z.minLength(1)),
  'tokenizer.ggml.token_type': z.array(z.number()),
  'tokenizer.ggml.merges': z.optional(z.array(z.string())),
  'tokenizer.ggml.pre': z.optional(z.string()),
  'tokenizer.ggml.bos_token_id': z.optional(z.number()),
  'tokenizer.ggml.eos_token_id': z.optional(z.number()),
});

export type ChatMetadata = z.infer<typeof chat>;

export const chatOf = ({ metadata }: Header, what: string): ChatMetadata =>
  validate(chat, metadata, what, 'model_invalid');

export function architectureOf(header: Header, what: string): Architecture {
  const { metadata } = header;
  const own = Object.keys(network.shape).map((key) => [key, metadata[`${metadata['general.architecture']}.${key}`]]);
  const keys = validate(network, Object.fromEntries(own), what, 'model_invalid');
  const heads = keys['attention.head_count'];
  return {
    layers: keys.block_count,
    heads,
    kvHeads: keys['attention.head_count_kv'] ?? heads,
    headDim: keys['attention.key_length'] ?? Math.ceil(keys.embedding_length / heads),
    hiddenSize: keys.embedding_length,
    vocabSize: chatOf(header, what)['tokenizer.ggml.tokens'].length,
    maxPositions: keys.context_length,
  };
}

export const quantizationOf = ({ metadata }: Header): string =>
  GGMLFileQuantizationType[Number(metadata['general.file_type'])] ?? 'GGUF';
