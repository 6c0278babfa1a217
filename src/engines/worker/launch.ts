// What the worker gives each engine to start from.
import type { ModelFiles } from '../../models/files.js';
import type { Library } from '../../models/library.js';
import type { Manifest } from '../../models/manifest.js';
import type { Machine, Plan } from '../device/plan.js';
import type { Device, EngineInfo } from '../engine.js';
import type { Ort } from '../transformers/runtime.js';
import type { LoadHooks } from './host.js';
import type { Loaded, LocalRequest } from './protocol.js';

/** What differs between a web worker and a Node process. */
export interface Surroundings {
  survey(): Promise<Machine>;
  library(hub: string | undefined): Library;
  ort(device: Device, request: LocalRequest): Promise<Ort>;
  /** For WebAssembly, whichever runtime it is. */
  threads: number;
}

export interface Launch<M extends Manifest> {
  request: LocalRequest;
  around: Surroundings;
  machine: Machine;
  onBroken: LoadHooks['onBroken'];
  /** How to run the model, given what the engine has `learnt` of the machine. Throws `device_unsupported`. */
  plan(learnt?: Partial<Machine>): Plan;
  /** Downloads what is missing, so whatever can be refused is refused before this. */
  obtain(): Promise<ModelFiles<M>>;
  describe(engine: EngineInfo['engine'], files: ModelFiles<M>, plan: Plan): Promise<Loaded>;
}
