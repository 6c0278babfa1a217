// The files of an MLC folder, and tensor-cache.json, which says where each tensor lies.
import * as z from 'zod/mini';
import { validate } from '../../common/validate.js';
import { decodeJson } from '../text.js';

export const TENSOR_CACHE = 'tensor-cache.json';
export const CHAT_CONFIG = 'mlc-chat-config.json';
export const LIBRARY = 'library.wasm';

const natural = z.int().check(z.nonnegative());

const tensorRecord = z.object({
  name: z.string(),
  shape: z.array(natural),
  dtype: z.string(),
  format: z.literal('raw'),
  nbytes: natural,
  byteOffset: natural,
});

const shardRecord = z.object({
  dataPath: z.string(),
  format: z.literal('raw-shard'),
  nbytes: natural,
  md5sum: z.string(),
  records: z.array(tensorRecord),
});

export type ShardRecord = z.infer<typeof shardRecord>;

export function parseTensorCache(bytes: Uint8Array): ShardRecord[] {
  const json = decodeJson(bytes, TENSOR_CACHE);
  return validate(z.object({ records: z.array(shardRecord) }), json, TENSOR_CACHE, 'model_invalid').records;
}
