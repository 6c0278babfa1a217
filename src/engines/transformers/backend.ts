// Inside the worker: from a request to a running engine.
import { digestOf } from '../../common/digest.js';
import { SeadError } from '../../common/errors.js';
import type { ModelFiles } from '../../models/files.js';
import { type FoundModel, findModel } from '../../models/find.js';
import { PROMPT } from '../../models/manifest.js';
import { HUB_ID } from '../../models/origin.js';
import { decodeText } from '../../models/text.js';
import { checkGpu } from '../device/known-answer.js';
import { type Machine, type Plan, planFor } from '../device/plan.js';
import { adapterOf, deviceReport } from '../device/report.js';
import type { Device, Engine } from '../engine.js';
import type { Backend, LoadHooks } from '../worker/host.js';
import type { LocalRequest } from '../worker/protocol.js';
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

const readText = async (files: ModelFiles, path: string): Promise<string> => decodeText(await files.read(path));

/** WebGPU reports these beside the run, which then returns wrong numbers. */
function watchGpu(gpu: GPUDevice, onBroken: LoadHooks['onBroken']): void {
  const report = (message: string): void => onBroken({ code: 'engine_failed', message });
  void gpu.lost.then(({ message }) => report(`The GPU was lost: ${message}`));
  gpu.addEventListener('uncapturederror', ({ error }) => report(`The GPU reported an error: ${error.message}`));
}

/** `models/sage` is a hub id, though it may be meant as a folder. */
async function find(around: Surroundings, { model, hub }: LocalRequest): Promise<FoundModel> {
  try {
    return await findModel(model, around.library(hub), {});
  } catch (cause) {
    if (!(cause instanceof SeadError && cause.code === 'model_unreachable' && HUB_ID.test(model))) throw cause;
    const hint = `"${model}" was taken for a hub id; for a folder, write "./${model}".`;
    throw new SeadError(cause.code, `${cause.message} ${hint}`, { cause });
  }
}

async function load(around: Surroundings, request: LocalRequest, { onProgress, onBroken }: LoadHooks): Promise<Engine> {
  onProgress({ phase: 'check', loaded: 0, total: 1 });
  const machine = await around.survey();
  const found = await find(around, request);
  let plan: Plan = planFor(found, machine, request);
  const runtime = await startRuntime(await around.ort(plan.device, request));
  if (plan.device === 'webgpu' && machine.adapter) {
    const checked = await checkGpu(runtime, plan.precision === 'q4f16');
    if (checked.fault !== undefined) plan = planFor(found, { ...machine, gpuFault: checked.fault }, request);
    else {
      plan = planFor(found, { ...machine, adapter: { ...machine.adapter, shaderF16: checked.shaderF16 } }, request);
      plan.notices.push(...checked.notices);
    }
  }
  onProgress({ phase: 'check', loaded: 1, total: 1 });

  const files = await found.obtain({ onProgress });
  onProgress({ phase: 'start', loaded: 0, total: 1 });
  const { device, precision, contextTokens, batch, notices } = plan;
  const tokenizer = new ChatTokenizer(
    runtime.transformers.PreTrainedTokenizer,
    JSON.parse(await readText(files, 'tokenizer.json')),
    JSON.parse(await readText(files, 'tokenizer_config.json')),
  );
  const decoder = await Decoder.open(runtime, files, { device, precision }, { capacity: contextTokens, batch });
  const systemPrompt = PROMPT in files.manifest.files ? await readText(files, PROMPT) : undefined;
  if (device === 'webgpu') watchGpu(await runtime.ort.env.webgpu.device, onBroken);
  const adapter = device === 'webgpu' && adapterOf(machine);
  const { name, standIn } = found;
  const info = {
    name,
    revision: digestOf(files.manifest.files),
    standIn,
    engine: 'transformers',
    device,
    precision,
    contextTokens,
    notices,
  } as const;
  onProgress({ phase: 'start', loaded: 1, total: 1 });
  return new TransformersEngine({ info: { ...info, ...(adapter && { adapter }) }, systemPrompt, tokenizer, decoder });
}

export function transformersBackend(around: Surroundings): Backend {
  return {
    survey: around.survey,
    async check(request) {
      return deviceReport(await around.survey(), request, () => find(around, request));
    },
    load: (request, hooks) => load(around, request, hooks),
  };
}
