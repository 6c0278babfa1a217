// Starts a model in the ONNX format.
import { readText } from '../../models/files.js';
import type { ManifestOf } from '../../models/manifest.js';
import { checkGpu } from '../device/known-answer.js';
import type { Plan } from '../device/plan.js';
import type { Engine } from '../engine.js';
import type { LoadHooks } from '../worker/host.js';
import type { Launch } from '../worker/launch.js';
import { ChatTokenizer } from './chat-tokenizer.js';
import { Decoder } from './decoder.js';
import { TransformersEngine } from './engine.js';
import { generateBaseline } from './generate-baseline.js';
import { openModel, type Runtime, startRuntime } from './runtime.js';

type OnnxLaunch = Launch<ManifestOf<'onnx'>>;

/** WebGPU reports these beside the run, which then returns wrong numbers. */
function watchGpu(gpu: GPUDevice, onBroken: LoadHooks['onBroken']): void {
  const report = (message: string): void => onBroken({ code: 'engine_failed', message });
  void gpu.lost.then(({ message }) => report(`The GPU was lost: ${message}`));
  gpu.addEventListener('uncapturederror', ({ error }) => report(`The GPU reported an error: ${error.message}`));
}

/** The plan that is left once the GPU has shown what it computes correctly. */
async function checkedPlan(launch: OnnxLaunch, runtime: Runtime, hoped: Plan): Promise<Plan> {
  const { adapter } = launch.machine;
  if (hoped.device !== 'webgpu' || !adapter) return hoped;
  const checked = await checkGpu(runtime, hoped.precision === 'q4f16');
  if (checked.fault !== undefined) return launch.plan({ gpuFault: checked.fault });
  const plan = launch.plan({ adapter: { ...adapter, shaderF16: checked.shaderF16 } });
  return { ...plan, notices: [...plan.notices, ...checked.notices] };
}

export async function startTransformers(launch: OnnxLaunch): Promise<Engine> {
  const hoped = launch.plan();
  const runtime = await startRuntime(await launch.around.ort(hoped.device, launch.request));
  const plan = await checkedPlan(launch, runtime, hoped);
  const files = await launch.obtain();
  const { device, precision, contextTokens, batch } = plan;
  const tokenizer = new ChatTokenizer(
    runtime.transformers.PreTrainedTokenizer,
    JSON.parse(await readText(files, 'tokenizer.json')),
    JSON.parse(await readText(files, 'tokenizer_config.json')),
  );
  const loaded = await launch.describe('transformers', files, plan);
  if (launch.request.baseline) {
    return generateBaseline(runtime, await openModel(runtime, files, { device, precision }), tokenizer, loaded);
  }
  const decoder = await Decoder.open(runtime, files, { device, precision }, { capacity: contextTokens, batch });
  if (device === 'webgpu') watchGpu(await runtime.ort.env.webgpu.device, launch.onBroken);
  return new TransformersEngine({ ...loaded, tokenizer, decoder });
}
