// The library that MLC publishes for SAGE-4B's base model. Those in WebLLM's own list have another rope theta.
import type { Decoder } from '../convert/decoder.js';

/** The folder goes with the version of @mlc-ai/web-llm. */
export const PREBUILT_LIBRARY =
  'https://raw.githubusercontent.com/mlc-ai/binary-mlc-llm-libs/main/web-llm-models/v0_2_86/base/Qwen3-4B-Instruct-2507-q4f16_1_cs1k-webgpu.wasm';

const NETWORK = {
  layers: 36,
  heads: 32,
  kvHeads: 8,
  headDim: 128,
  hiddenSize: 2560,
  vocabSize: 151_936,
  intermediateSize: 9728,
  tied: true,
  ropeTheta: 5_000_000,
};

/** How `decoder` differs from Qwen3-4B-Instruct-2507, if it does. */
export function prebuiltMismatch(decoder: Decoder): string | undefined {
  const actual: Record<keyof typeof NETWORK, unknown> = { ...decoder, ...decoder.architecture };
  const key = (Object.keys(NETWORK) as (keyof typeof NETWORK)[]).find((key) => actual[key] !== NETWORK[key]);
  return key && `${key} is ${actual[key]}, not ${NETWORK[key]}`;
}
