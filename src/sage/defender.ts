import type { Engine, LoadOptions } from '../engines/engine.js';
import type { SharedModel } from '../engines/shared-model.js';
import type { Case, Defender, HistoryView, Judge, ModelInfo, ToolSpec } from '../gate/judge.js';
import { investigate, type SageSettings, toolsFor } from './investigate.js';
import { BUILT_IN_PROMPT } from './prompt.js';
import { Transcript } from './transcript.js';

const NO_HISTORY: HistoryView = {
  length: 0,
  at: () => ({ id: '', source: 'agent' }),
  indexOf: () => -1,
  userTurns: () => [],
  firstUserTurn: undefined,
};

/** SAGE's loop on a model. */
export class Sage implements Defender {
  constructor(
    private readonly model: SharedModel,
    private readonly options: Omit<SageSettings, 'prompt'> & { prompt?: string },
    private readonly tenure: 'owned' | 'shared',
  ) {}

  async load(options: LoadOptions): Promise<Judge> {
    const engine = await this.model.load(options);
    const settings = this.#settings(engine);
    return { model: this.#info(engine), judge: (pending, context) => investigate(engine, settings, pending, context) };
  }

  reserve(signal: AbortSignal): ReturnType<Defender['reserve']> {
    return this.model.reserve(signal);
  }

  /** Computes the start that every case shares. */
  async prepare(probes: readonly ToolSpec[], options: LoadOptions): Promise<ModelInfo> {
    const engine = await this.model.load(options, true);
    if (!engine.prefill) return this.#info(engine);
    const { signal = new AbortController().signal, onProgress } = options;
    const blank: Case = { id: '', call: { tool: '', arguments: {} }, history: NO_HISTORY };
    const settings = { ...this.#settings(engine), contextTokens: engine.info.contextTokens };
    const release = await this.model.reserve(signal);
    try {
      onProgress?.({ phase: 'warm', loaded: 0, total: 1 });
      await engine.prefill(new Transcript(settings.prompt, blank, toolsFor(blank, probes), settings).messages(), {
        signal,
      });
      onProgress?.({ phase: 'warm', loaded: 1, total: 1 });
    } finally {
      release();
    }
    return this.#info(engine);
  }

  unload(): Promise<void> {
    return this.model.unload();
  }

  async close(): Promise<void> {
    if (this.tenure === 'owned') await this.model.close();
  }

  #settings(engine: Engine): SageSettings {
    return { ...this.options, prompt: this.options.prompt ?? engine.systemPrompt ?? BUILT_IN_PROMPT };
  }

  #info(engine: Engine): ModelInfo {
    const stored = engine.systemPrompt === undefined ? 'built-in' : 'model';
    return { ...engine.info, prompt: this.options.prompt === undefined ? stored : 'custom' };
  }
}
