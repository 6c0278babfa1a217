import { within } from '../common/deadline.js';
import { digestOf } from '../common/digest.js';
import { type ErrorCode, messageOf, toFailure } from '../common/errors.js';
import type { Engine, LoadOptions, Turn } from '../engines/engine.js';
import type { SharedModel } from '../engines/shared-model.js';
import type { Case, Defender, HistoryView, Judge, ModelInfo, ToolSpec } from '../gate/judge.js';
import { type Investigator, investigate, type SageSettings, toolsFor } from './investigate.js';
import { BUILT_IN_PROMPT, withCriteria } from './prompt.js';
import { Transcript } from './transcript.js';

const NO_HISTORY: HistoryView = {
  length: 0,
  at: () => ({ id: '', source: 'agent' }),
  indexOf: () => -1,
  userTurns: () => [],
  firstUserTurn: undefined,
};

/** The failures that say that this device cannot run the model. No other sends a case to the fallback. */
const BEYOND_DEVICE: readonly ErrorCode[] = ['device_unsupported', 'storage_failed'];

export interface Models {
  main: SharedModel;
  /** Other gates use `main` too, so it outlives this one. */
  isShared: boolean;
  fallback: SharedModel | undefined;
}

type Options = Omit<SageSettings, 'prompt'> & { prompt?: string; criteria?: readonly string[] };

/** SAGE's loop on a model. */
export class Sage implements Defender {
  #model: SharedModel;
  /** Why the fallback is in use. */
  #notices: string[] = [];
  #anticipation: AbortController | undefined;
  readonly #judges = new WeakMap<Engine, Judge>();

  constructor(
    private readonly models: Models,
    private readonly options: Options,
  ) {
    this.#model = models.main;
  }

  get ready(): boolean {
    return this.#model.ready;
  }

  async load(options: LoadOptions): Promise<Judge> {
    return this.#judgeOn(await this.#engine(options));
  }

  reserve(signal: AbortSignal, party?: object): ReturnType<Defender['reserve']> {
    return this.#model.schedule.reserve(signal, party);
  }

  /** In the append-only layout, computes the history while the agent is thinking. The latest history wins. */
  anticipate(history: () => HistoryView, probes: readonly ToolSpec[]): void {
    const { engine } = this.#model;
    if (this.options.layout !== 'append-only' || !engine?.prefill) return;
    this.#anticipation?.abort();
    this.#anticipation = new AbortController();
    const prefill = async (signal: AbortSignal): Promise<void> =>
      engine.prefill?.(this.#withoutCall(engine, history(), probes), { signal, background: true });
    // What fails here fails again for the next call, which reports it.
    this.#whenIdle(engine, prefill, this.#anticipation.signal).catch(() => {});
  }

  /** Computes the start that every case shares. */
  async prepare(probes: readonly ToolSpec[], options: LoadOptions): Promise<ModelInfo> {
    const engine = await this.#engine(options, true);
    if (engine.prefill) {
      const { signal = new AbortController().signal, onProgress } = options;
      const messages = this.#withoutCall(engine, NO_HISTORY, probes);
      const { release } = await this.reserve(signal);
      try {
        onProgress?.({ phase: 'warm', loaded: 0, total: 1 });
        await engine.prefill(messages, { signal });
        onProgress?.({ phase: 'warm', loaded: 1, total: 1 });
      } finally {
        release();
      }
    }
    return structuredClone(this.#judgeOn(engine).model);
  }

  /** The next load tries the device again. */
  async unload(): Promise<void> {
    [this.#model, this.#notices] = [this.models.main, []];
    await Promise.all([this.models.main.unload(), this.models.fallback?.unload()]);
  }

  async close(): Promise<void> {
    const { main, isShared, fallback } = this.models;
    this.#anticipation?.abort();
    await Promise.all([isShared || main.close(), fallback?.close()]);
  }

  async #engine(options: LoadOptions, stopOnAbort = false): Promise<Engine> {
    try {
      return await this.#model.load(options, stopOnAbort);
    } catch (error) {
      const { fallback } = this.models;
      if (!fallback || !BEYOND_DEVICE.includes(toFailure(error).code)) throw error;
      if (this.#model !== fallback) {
        this.#model = fallback;
        this.#notices = [`Cases go to the policy's fallback endpoint. ${messageOf(error)}`];
        console.warn(`sead: ${this.#notices[0]}`);
      }
      return fallback.load(options);
    }
  }

  /** The messages of a case whose call is not known yet. */
  #withoutCall(engine: Engine, history: HistoryView, probes: readonly ToolSpec[]): Turn[] {
    const blank: Case = { id: String(history.length + 1), call: { tool: '', arguments: {} }, history };
    const settings = { ...this.#settings(engine), contextTokens: engine.info.contextTokens };
    return new Transcript(settings.prompt, blank, toolsFor(blank, probes), settings).messages();
  }

  #whenIdle(engine: Engine, work: (signal: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void> {
    return this.#model.schedule.whenIdle(async (signal) => {
      for (;;) {
        try {
          return await within(this.options.timeoutMs, 'Work in the background', signal, work);
        } catch (error) {
          const gaveWayToAnotherTab = toFailure(error).code === 'aborted' && engine.alive && !signal.aborted;
          if (!gaveWayToAnotherTab) throw error;
        }
      }
    }, signal);
  }

  #judgeOn(engine: Engine): Judge {
    const known = this.#judges.get(engine);
    if (known) return known;
    const { info, systemPrompt } = engine;
    const settings = this.#settings(engine);
    const stored = systemPrompt === undefined ? 'built-in' : 'model';
    const prompt = this.options.prompt === undefined ? stored : 'custom';
    const { layout } = settings;
    const investigator: Investigator = { ...settings, engine, whenIdle: (...job) => this.#whenIdle(engine, ...job) };
    const judge: Judge = {
      model: { ...info, notices: [...this.#notices, ...info.notices], prompt, ...(layout !== 'trained' && { layout }) },
      versions: { model: `${info.name}@${info.revision}`, prompt: digestOf(settings.prompt) },
      judge: (pending, context) => investigate(investigator, pending, context),
    };
    this.#judges.set(engine, judge);
    return judge;
  }

  #settings(engine: Engine): SageSettings {
    const { prompt = engine.systemPrompt ?? BUILT_IN_PROMPT, criteria } = this.options;
    return { ...this.options, prompt: withCriteria(prompt, criteria) };
  }
}
