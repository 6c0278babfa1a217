// Inside the worker: from a request to a running engine.
import { toFailure } from '../../common/errors.js';
import type { ModelFiles } from '../../models/files.js';
import { findModel } from '../../models/find.js';
import { checkedGpu } from '../device/known-answer.js';
import { type Machine, type Plan, planFor } from '../device/plan.js';
import type { AdapterInfo, Device, Engine } from '../engine.js';
import type { Backend, LoadHooks } from '../worker/host.js';
import type { DeviceReport, LocalRequest } from '../worker/protocol.js';
import { ChatTokenizer } from './chat-tokenizer.js';
import { Decoder } from './decoder.js';
import { TransformersEngine } from './engine.js';
import { type Ort, startRuntime } from './runtime.js';

/** What differs between a web worker and a Node process. */
export interface Surroundings {
  survey(): Promise<Machine>;
  library(hub: string | undefined): Parameters<typeof findModel>[1];
  ort(device: Device, request: LocalRequest): Promise<Ort>;
}

function adapterOf({ adapter }: Machine): AdapterInfo | null {
  return adapter && { name: adapter.name, software: adapter.software, shaderF16: adapter.shaderF16 };
}

async function check(around: Surroundings, request: LocalRequest): Promise<DeviceReport> {
  const machine = await around.survey();
  const report: DeviceReport = { canRun: false, adapter: adapterOf(machine), notices: [] };
  try {
    const found = await findModel(request.model, around.library(request.hub), {});
    const { name, standIn, parameters, downloadBytes, stored } = found;
    report.model = { name, standIn, parameters, downloadBytes, stored };
    const { batch: _, ...plan } = planFor(found, machine, request);
    return { ...report, ...plan, canRun: true };
  } catch (error) {
    return { ...report, error: toFailure(error) };
  }
}

const readText = async (files: ModelFiles, path: string): Promise<string> =>
  new TextDecoder().decode(await files.read(path));

/** WebGPU reports these beside the run, which then returns wrong numbers. */
function watchGpu(gpu: GPUDevice, onBroken: LoadHooks['onBroken']): void {
  const report = (message: string): void => onBroken({ code: 'engine_failed', message });
  void gpu.lost.then(({ message }) => report(`The GPU was lost: ${message}`));
  gpu.addEventListener('uncapturederror', ({ error }) => report(`The GPU reported an error: ${error.message}`));
}

async function load(around: Surroundings, request: LocalRequest, { onProgress, onBroken }: LoadHooks): Promise<Engine> {
  onProgress({ phase: 'check', loaded: 0, total: 1 });
  const machine = await around.survey();
  const found = await findModel(request.model, around.library(request.hub), {});
  let plan: Plan = planFor(found, machine, request);
  const runtime = await startRuntime(await around.ort(plan.device, request));
  let gpu: GPUDevice | undefined;
  if (plan.device === 'webgpu' && machine.adapter) {
    const checked = await checkedGpu(runtime, plan.precision === 'q4f16');
    gpu = checked.gpu;
    const trusted = checked.gpu
      ? { adapter: { ...machine.adapter, shaderF16: checked.features.shaderF16 } }
      : { gpuFault: checked.fault };
    plan = planFor(found, { ...machine, ...trusted }, request);
    if (checked.gpu && plan.device === 'webgpu') plan.notices.push(...checked.notices);
    else gpu = undefined;
  }
  if (gpu) watchGpu(gpu, onBroken);
  onProgress({ phase: 'check', loaded: 1, total: 1 });

  const files = await found.obtain({ onProgress });
  onProgress({ phase: 'start', loaded: 0, total: 1 });
  const { device, precision, contextTokens, batch, notices } = plan;
  const tokenizer = new ChatTokenizer(
    runtime.transformers.PreTrainedTokenizer,
    JSON.parse(await readText(files, 'tokenizer.json')),
    JSON.parse(await readText(files, 'tokenizer_config.json')),
  );
  const decoder = await Decoder.open(runtime, files, { device, precision, gpu }, { capacity: contextTokens, batch });
  const systemPrompt = 'prompt.txt' in files.manifest.files ? await readText(files, 'prompt.txt') : undefined;
  const adapter = gpu && adapterOf(machine);
  const { name, standIn } = found;
  const info = { name, standIn, engine: 'transformers', device, precision, contextTokens, notices } as const;
  onProgress({ phase: 'start', loaded: 1, total: 1 });
  return new TransformersEngine({ info: { ...info, ...(adapter && { adapter }) }, systemPrompt, tokenizer, decoder });
}

export function transformersBackend(around: Surroundings): Backend {
  return { check: (request) => check(around, request), load: (request, hooks) => load(around, request, hooks) };
}
