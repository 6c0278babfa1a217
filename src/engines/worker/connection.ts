import { type Remote, wrap } from 'comlink';
import { until } from '../../common/deadline.js';
import { SeadError } from '../../common/errors.js';
import type { Outcome, Platform, Thread, WorkerApi } from './protocol.js';

/** One worker, and what Comlink leaves out: calls to it settle when it dies. */
export class Connection {
  readonly #ended = new AbortController();
  readonly #thread: Thread;
  readonly #api: Remote<WorkerApi>;
  readonly #pending = new Set<(reason: SeadError) => void>();
  #terminated: Promise<void> | undefined;

  constructor(startThread: Platform['startThread']) {
    this.#thread = startThread((why) => void this.end(new SeadError('engine_failed', why)));
    this.#api = wrap<WorkerApi>(this.#thread.endpoint);
    void this.#api.broken().then(({ code, message }) => this.end(new SeadError(code, message)));
  }

  get alive(): boolean {
    return !this.#ended.signal.aborted;
  }

  /** For questions that may never be answered, and that the program need not wait for. */
  watch<T>(ask: (api: Remote<WorkerApi>) => Promise<T>): Promise<T> {
    return until(this.#ended.signal, this.alive ? ask(this.#api) : (undefined as never));
  }

  async call<T>(ask: (api: Remote<WorkerApi>) => Promise<Outcome<T>>, signal?: AbortSignal): Promise<T> {
    if (!this.alive) throw this.#ended.signal.reason;
    let fail: (reason: SeadError) => void = () => {};
    const answer = new Promise<Outcome<T>>((resolve, reject) => {
      fail = reject;
      ask(this.#api).then(resolve, reject);
    });
    this.#pending.add(fail);
    this.#thread.keepAlive(true);
    try {
      const outcome = await until(signal, answer);
      if (outcome.ok) return outcome.value;
      const error = new SeadError(outcome.error.code, outcome.error.message);
      // After a failed run, nothing is known about the state of the runtime.
      if (error.code === 'engine_failed') void this.end(error);
      throw error;
    } finally {
      this.#pending.delete(fail);
      if (this.alive) this.#thread.keepAlive(this.#pending.size > 0);
    }
  }

  end(reason: SeadError): Promise<void> {
    if (this.alive) {
      this.#ended.abort(reason);
      for (const fail of this.#pending) fail(reason);
    }
    this.#terminated ??= this.#thread.terminate();
    return this.#terminated;
  }
}
