// Some GPUs and drivers compute wrong numbers without any error. A tiny model shows it before a verdict does.
import { messageOf } from '../../common/errors.js';
import type { ModelFiles } from '../../models/files.js';
import { randomModel } from '../../models/random.js';
import { Decoder } from '../transformers/decoder.js';
import type { Runtime, Target } from '../transformers/runtime.js';
import { type GpuFeatures, openGpu } from './gpu.js';

/** A long prompt, more of it on top of the cache, one decoded token, and a step back. Short prompts hide faults. */
const LENGTHS = [72, 112, 113, 90];
const LIMITS = { capacity: 128, batch: 128 };
/** As a share of the largest logit. */
const TOLERANCE = { full: 0.01, half: 0.06 };

export type GpuCheck =
  { gpu: GPUDevice; features: GpuFeatures; notices: string[] } | { gpu?: undefined; fault: string };

async function answers(runtime: Runtime, model: ModelFiles, target: Target): Promise<number[]> {
  const decoder = await Decoder.open(runtime, model, target, LIMITS);
  try {
    const logits: number[] = [];
    for (const length of LENGTHS) {
      const tokens = Array.from(
        { length },
        (_, at) => (at * at * 7 + at * 3 + 1) % model.manifest.architecture.vocabSize,
      );
      logits.push(...(await decoder.logitsAfter(tokens)));
    }
    return logits;
  } finally {
    await decoder.close();
  }
}

/** The most capable device whose answers match the CPU's. */
export async function checkedGpu(runtime: Runtime, shaderF16: boolean): Promise<GpuCheck> {
  const model = await randomModel();
  const expected = await answers(runtime, model, { device: 'wasm', precision: 'q4' });
  const scale = Math.max(...expected.map(Math.abs));
  const attempts = (shaderF16 ? [true, false] : [false]).flatMap((shaderF16) => [
    { shaderF16, subgroups: true },
    { shaderF16, subgroups: false },
  ]);
  let fault: string | undefined;
  for (const features of attempts) {
    let gpu: GPUDevice | undefined;
    try {
      gpu = await openGpu(features);
      if (!gpu) continue;
      const actual = await answers(runtime, model, {
        device: 'webgpu',
        precision: features.shaderF16 ? 'q4f16' : 'q4',
        gpu,
      });
      const error =
        Math.max(...expected.map((logit, index) => Math.abs(logit - (actual[index] ?? Number.NaN)))) / scale;
      if (error <= TOLERANCE[features.shaderF16 ? 'half' : 'full']) {
        const off = shaderF16 && !features.shaderF16 ? 'half precision' : 'subgroups';
        return { gpu, features, notices: fault ? [`Running without ${off}, with which ${fault}.`] : [] };
      }
      fault = 'the GPU failed its known-answer check';
    } catch (error) {
      fault = `the GPU failed its known-answer check (${messageOf(error)})`;
    }
    gpu?.destroy();
  }
  return { fault: fault ?? 'the GPU gave no device' };
}
