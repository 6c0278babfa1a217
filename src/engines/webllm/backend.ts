// Starts a model in MLC's format.
import { messageOf, SeadError } from '../../common/errors.js';
import { CONFIG } from '../../models/convert/checkpoint.js';
import { parseDecoder } from '../../models/convert/decoder.js';
import { readText } from '../../models/files.js';
import type { ManifestOf } from '../../models/manifest.js';
import { readModelLibrary } from '../../models/mlc/model-library.js';
import { LIBRARY } from '../../models/mlc/tensor-cache.js';
import { decodeJson } from '../../models/text.js';
import type { Engine } from '../engine.js';
import { ChatTokenizer } from '../transformers/chat-tokenizer.js';
import { TransformersEngine } from '../transformers/engine.js';
import { startRuntime } from '../transformers/runtime.js';
import type { Launch } from '../worker/launch.js';
import { requestGpu, watchGpu } from './gpu.js';
import { MlcNetwork } from './network.js';
import { Session } from './session.js';
import type { Tvm } from './tvm.js';

async function importTvm(url = new URL('sead-webllm.js', import.meta.url).href): Promise<Tvm> {
  try {
    return (await import(url)).default;
  } catch (cause) {
    throw new SeadError('engine_failed', `sead-webllm.js could not be loaded: ${messageOf(cause)}`, { cause });
  }
}

export async function startWebllm(launch: Launch<ManifestOf<'mlc'>>): Promise<Engine> {
  const { request, around } = launch;
  const plan = launch.plan();
  const tvm = await importTvm(request.runtime?.webllm);
  const gpu = await requestGpu(plan.precision === 'q4f16');
  watchGpu(gpu, launch.onBroken);
  const files = await launch.obtain();
  const decoder = parseDecoder(decodeJson(await files.read(CONFIG), CONFIG), CONFIG);
  const library = readModelLibrary(await files.read(LIBRARY), decoder, `${LIBRARY} of ${files.manifest.name}`);
  // Only for its tokenizer: no session is opened, so ONNX Runtime's WebAssembly is not fetched.
  const { transformers } = await startRuntime(await around.ort(plan.device, request));
  const tokenizer = new ChatTokenizer(
    transformers.PreTrainedTokenizer,
    JSON.parse(await readText(files, 'tokenizer.json')),
    JSON.parse(await readText(files, 'tokenizer_config.json')),
  );
  const network = new MlcNetwork(await Session.open(tvm, gpu, library, files, plan.contextTokens), plan.batch);
  return new TransformersEngine({ ...(await launch.describe('webllm', files, plan)), tokenizer, decoder: network });
}
