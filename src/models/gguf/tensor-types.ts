import { invalidModel } from '../text.js';

export const F32 = 0;
export const Q4_0 = 2;
export const Q8_0 = 8;

/** For each of ggml's types, by its number: the weights in a block, and the block's bytes. */
const BLOCKS: Record<number, [weights: number, bytes: number]> = {
  [F32]: [1, 4],
  1: [1, 2], // F16
  [Q4_0]: [32, 18],
  3: [32, 20], // Q4_1
  6: [32, 22], // Q5_0
  7: [32, 24], // Q5_1
  [Q8_0]: [32, 34],
  10: [256, 84], // Q2_K
  11: [256, 110], // Q3_K
  12: [256, 144], // Q4_K
  13: [256, 176], // Q5_K
  14: [256, 210], // Q6_K
  16: [256, 66], // IQ2_XXS
  17: [256, 74], // IQ2_XS
  18: [256, 98], // IQ3_XXS
  19: [256, 50], // IQ1_S
  20: [32, 18], // IQ4_NL
  21: [256, 110], // IQ3_S
  22: [256, 82], // IQ2_S
  23: [256, 136], // IQ4_XS
  29: [256, 56], // IQ1_M
  30: [1, 2], // BF16
  34: [256, 54], // TQ1_0
  35: [256, 66], // TQ2_0
  39: [32, 17], // MXFP4
};

export function tensorBytes(name: string, type: number, elements: number): number {
  const block = BLOCKS[type];
  if (!block) throw invalidModel(`${name} has the GGUF tensor type ${type}, which is not supported.`);
  return Math.ceil(elements / block[0]) * block[1];
}
