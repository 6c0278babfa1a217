// A GGUF holds no rule for splitting text into words, only the name of one that llama.cpp has built in.
import { isList, isObject, type Json, type JsonObject } from '../../common/json.js';

const bytes = (use_regex: boolean): JsonObject => ({ type: 'ByteLevel', add_prefix_space: false, use_regex });

function words(digits: string): JsonObject {
  const Regex = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
  return { type: 'Split', pattern: { Regex }, behavior: 'Isolated', invert: false };
}

/** The steps of tokenizer.json's `pre_tokenizer` that each name stands for. */
export const PRE_TYPES = new Map<string, JsonObject[]>([
  ['qwen2', [words(String.raw`\p{N}`), bytes(false)]],
  ['llama-bpe', [words(String.raw`\p{N}{1,3}`), bytes(false)]],
  ['smollm', [{ type: 'Digits', individual_digits: true }, bytes(true)]],
  ['gpt-2', [bytes(true)]],
]);

const agrees = (expected: JsonObject, given: Json | undefined): boolean =>
  isObject(given) && Object.keys(expected).every((key) => JSON.stringify(expected[key]) === JSON.stringify(given[key]));

export function preTypeOf(preTokenizer: Json): string | undefined {
  const inner = isObject(preTokenizer) ? preTokenizer.pretokenizers : undefined;
  const given = (isList(inner) ? inner : [preTokenizer]) as Json[];
  const fits = (steps: JsonObject[]): boolean =>
    steps.length === given.length && steps.every((step, at) => agrees(step, given[at]));
  return [...PRE_TYPES].find(([, steps]) => fits(steps))?.[0];
}
