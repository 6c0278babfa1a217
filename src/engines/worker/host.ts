import { type Failure, SeadError, toFailure } from '../../common/errors.js';
import { Queue } from '../../common/queue.js';
import { meterMemory } from '../device/memory.js';
import type { Machine } from '../device/plan.js';
import type { Chunk, Engine, LoadProgress } from '../engine.js';
import type { DeviceReport, LocalRequest, Outcome, WorkerApi } from './protocol.js';

export interface LoadHooks {
  onProgress(progress: LoadProgress): void;
  onBroken(failure: Failure): void;
}

/** What a worker hosts. */
export interface Backend {
  survey(): Promise<Machine>;
  check(request: LocalRequest): Promise<DeviceReport>;
  load(request: LocalRequest, hooks: LoadHooks): Promise<Engine>;
}

interface Job {
  controller: AbortController;
  steps: AsyncGenerator<Chunk, void>;
}

async function outcomeOf<T>(work: () => Promise<T>): Promise<Outcome<T>> {
  try {
    return { ok: true, value: await work() };
  } catch (error) {
    return { ok: false, error: toFailure(error, 'engine_failed') };
  }
}

/** Keeps the latest news of each phase for a reader that may be slower than the writer. */
class Mailbox {
  readonly #unread = new Map<LoadProgress['phase'], LoadProgress>();
  #wake = (): void => {};

  put(progress: LoadProgress): void {
    this.#unread.set(progress.phase, progress);
    this.#wake();
  }

  async take(): Promise<LoadProgress> {
    for (;;) {
      for (const [phase, progress] of this.#unread) {
        this.#unread.delete(phase);
        return progress;
      }
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }
}

export function hostApi(backend: Backend): WorkerApi {
  const queue = new Queue(1);
  const jobs = new Map<number, Job>();
  const mailbox = new Mailbox();
  const readMeters = meterMemory();
  let engine: Engine | undefined;
  let onBroken: LoadHooks['onBroken'];
  const broken = new Promise<Failure>((resolve) => {
    onBroken = resolve;
  });

  function start(
    id: number,
    work: (engine: Engine, signal: AbortSignal) => AsyncIterable<Chunk> | Promise<void>,
  ): void {
    const controller = new AbortController();
    async function* steps(): Job['steps'] {
      if (!engine) throw new SeadError('internal', 'The worker has no model.');
      const release = await queue.enter(controller.signal);
      try {
        yield* (await work(engine, controller.signal)) ?? [];
      } finally {
        release();
      }
    }
    jobs.set(id, { controller, steps: steps() });
  }

  const next: WorkerApi['next'] = (id) => outcomeOf(async () => (await jobs.get(id)?.steps.next())?.value ?? null);

  return {
    survey: () => outcomeOf(backend.survey),
    check: (request) => outcomeOf(() => backend.check(request)),
    load: (request) =>
      outcomeOf(async () => {
        engine = await backend.load(request, { onProgress: (progress) => mailbox.put(progress), onBroken });
        return { info: engine.info, systemPrompt: engine.systemPrompt };
      }),
    progress: () => mailbox.take(),
    prefill(id, messages) {
      start(id, async (engine, signal) => engine.prefill?.(messages, { signal }));
      return next(id);
    },
    generate(id, request) {
      start(id, (engine, signal) => engine.generate(request, { signal }));
      return next(id);
    },
    next,
    async cancel(id) {
      const job = jobs.get(id);
      jobs.delete(id);
      job?.controller.abort();
      await job?.steps.return().catch(() => {});
    },
    // An engine with a worker of its own knows what the meters cannot see.
    memory: () => outcomeOf(async () => ({ ...readMeters(), ...(await engine?.memory?.()) })),
    broken: () => broken,
  };
}
