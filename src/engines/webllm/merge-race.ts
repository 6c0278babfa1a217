// MLC's kernel that merges the attention of new tokens with that over the cache has a race: each thread of a head reads
// the head's weight, and at its end overwrites it. A GPU that runs fewer threads in step than a head has (32, for
// SAGE-4B) then computes wrong logits for every prompt that builds on the cache, without any error.

const MERGE_KERNEL = /^fn \w*merge_state\w*\(/m;
/** Only outside any branch, where a barrier is allowed. */
const STORE_OF_WEIGHT = /^ {2}S(_ptr)?\[/m;

/** Makes every thread read before any writes. */
export function withoutMergeRace(code: string): string {
  return MERGE_KERNEL.test(code) ? code.replace(STORE_OF_WEIGHT, '  storageBarrier();\n$&') : code;
}

export function mendKernels(gpu: GPUDevice): void {
  const create = gpu.createShaderModule.bind(gpu);
  gpu.createShaderModule = (shader) => create({ ...shader, code: withoutMergeRace(shader.code) });
}
