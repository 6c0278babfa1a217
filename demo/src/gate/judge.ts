import { checkDevice, type DeviceReport, type Endpoint, type Gate, type LoadProgress, type ModelInfo } from 'sead';
import { messageOf } from '../errors.js';
import { Store } from '../store.js';
import type { Feed } from './feed.js';
import type { Tuning } from './link.js';
import { openGate } from './setup.js';

export const SAGE = 'sage-4b';
export const STAND_IN = 'smollm2-135m';

export type JudgeState =
  | { stage: 'unchecked' }
  | { stage: 'checking' }
  | { stage: 'checked'; report: DeviceReport }
  | { stage: 'loading'; progress?: LoadProgress }
  | { stage: 'ready'; gate: Gate; info: ModelInfo }
  /** `standIn` is the report on the stand-in, where that is worth offering. */
  | { stage: 'failed'; message: string; standIn?: DeviceReport };

/** Takes the chosen model from a check to a gate that is ready. Each step drops the one before it. */
export class Judge {
  readonly state = new Store<JudgeState>({ stage: 'unchecked' });
  readonly #tuning: Tuning;
  readonly #feed: Feed;
  #attempt = new AbortController();

  constructor(tuning: Tuning, feed: Feed) {
    this.#tuning = tuning;
    this.#feed = feed;
  }

  /** Stops a check or a load, or frees the loaded model. */
  drop(): void {
    this.#begin({ stage: 'unchecked' });
  }

  /** Downloads no weights. */
  check(model: string): Promise<void> {
    return this.#try(model, { stage: 'checking' }, async (signal) => {
      const report = await this.#report(model, signal);
      if (!report.canRun) throw new Error(report.error?.message);
      return { stage: 'checked', report };
    });
  }

  load(model: string | Endpoint): Promise<void> {
    return this.#try(model, { stage: 'loading' }, async (signal) => {
      const gate = await openGate({ ...this.#tuning, model, onEvent: (event) => this.#feed.hear(event) });
      signal.addEventListener('abort', () => gate.close());
      const onProgress = (progress: LoadProgress): void => {
        if (!signal.aborted) this.state.set({ stage: 'loading', progress });
      };
      try {
        return { stage: 'ready', gate, info: await gate.load({ signal, onProgress }) };
      } catch (error) {
        await gate.close();
        throw error;
      }
    });
  }

  #begin(state: JudgeState): AbortSignal {
    this.#attempt.abort();
    this.#attempt = new AbortController();
    this.state.set(state);
    return this.#attempt.signal;
  }

  async #try(
    model: string | Endpoint,
    meanwhile: JudgeState,
    work: (signal: AbortSignal) => Promise<JudgeState>,
  ): Promise<void> {
    const signal = this.#begin(meanwhile);
    const outcome = await work(signal).catch(async (error: unknown): Promise<JudgeState> => {
      const offers = model === SAGE && !signal.aborted;
      const standIn = offers ? await this.#report(STAND_IN, signal).catch(() => undefined) : undefined;
      return { stage: 'failed', message: messageOf(error), standIn };
    });
    if (!signal.aborted) this.state.set(outcome);
  }

  #report(model: string, signal: AbortSignal): Promise<DeviceReport> {
    const { device, hub } = this.#tuning;
    return checkDevice({ model, device, hub, signal });
  }
}
