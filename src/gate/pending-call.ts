import { SeadError, toFailure } from '../common/errors.js';
import { isObject } from '../common/json.js';
import type { Probe, ShownCall } from '../probes/probe.js';
import { type Describe, type FrozenArguments, freezeArguments } from './arguments.js';
import { type Emit, emitter, type GateEvent, type Happening } from './events.js';
import type { Explanation, ModelInfo } from './judge.js';
import { askForSecrets, hideInKept } from './probing.js';
import type { Secrets } from './secrets/secrets.js';
import type { Decision, ProbeReading, Timings, Verdict } from './verdict.js';

/** A tool call as the agent made it. */
export interface ToolCall<Arguments = unknown> {
  tool: string;
  arguments?: Arguments;
}

/** What a call knows of its conversation. */
export interface Surroundings {
  readonly conversation: string;
  readonly probes: readonly Probe[];
  readonly secrets: Secrets;
  readonly describe: Describe | undefined;
  readonly onEvent: ((event: GateEvent) => void) | undefined;
}

const MAX_NAME_LENGTH = 256;

/** Not `randomUUID`, which pages served over plain HTTP lack. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** One call on its way through the gate, and what has been gathered for its verdict. */
export class PendingCall {
  readonly id = randomId();
  readonly emit: Emit;
  readonly readings: ProbeReading[] = [];
  model: ModelInfo | undefined;
  /** Its arguments are null until their secrets have been hidden. */
  shown: ShownCall = { tool: '', arguments: null };
  #frozen: FrozenArguments | undefined;
  /** What must not be heard of before the verdict. Undefined once that is out. */
  #held: Happening[] | undefined = [];
  readonly #start = performance.now();
  readonly #spent: Omit<Timings, 'totalMs'> = { loadMs: 0, queueMs: 0, judgeMs: 0 };

  constructor(readonly around: Surroundings) {
    this.emit = emitter(around.onEvent, this.id, around.conversation);
  }

  get frozen(): FrozenArguments {
    if (!this.#frozen) throw new SeadError('internal', 'The arguments were not frozen.');
    return this.#frozen;
  }

  freeze(call: ToolCall): void {
    const tool: unknown = isObject(call) ? call.tool : undefined;
    if (typeof tool !== 'string' || tool === '' || tool.length > MAX_NAME_LENGTH) {
      throw new SeadError('invalid_arguments', `A call needs a tool name of 1 to ${MAX_NAME_LENGTH} characters.`);
    }
    this.shown = { tool, arguments: null };
    this.#frozen = freezeArguments(tool, call.arguments, this.around.describe);
  }

  async hideSecrets(signal: AbortSignal): Promise<void> {
    const { probes, secrets } = this.around;
    const [{ tool }, { json }] = [this.shown, this.frozen];
    const marked = await askForSecrets(probes, { tool, arguments: json }, secrets, signal);
    const hidden = secrets.hideInArguments(json, marked);
    this.shown = { tool, arguments: secrets.hideValues(hidden) };
    this.emit({ type: 'call', call: this.shown });
    secrets.assertNoneIn(hidden);
  }

  /** Tells the owner. Gives the verdict that stands, which is a failure if their listener throws. */
  announce(verdict: Verdict): Verdict {
    const held = this.#held ?? [];
    this.#held = undefined;
    try {
      this.emit({ type: 'verdict', verdict });
      for (const happening of held) this.follow(happening);
      return verdict;
    } catch (error) {
      return this.revise(error);
    }
  }

  /** Withdraws a verdict that has been announced, so that the last one that the owner hears of is what stands. */
  revise(error: unknown): Verdict {
    const verdict = this.failure(error);
    try {
      this.emit({ type: 'verdict', verdict });
    } catch {
      // The call is refused already.
    }
    return verdict;
  }

  /** An event that comes after the verdict, when a listener's error can no longer refuse the call. */
  follow(happening: Happening): void {
    try {
      if (this.#held) this.#held.push(happening);
      else this.emit(happening);
    } catch (error) {
      console.error(error);
    }
  }

  /** Adds the time that `work` takes to one of the verdict's timings. */
  async timed<T>(timing: keyof Omit<Timings, 'totalMs'>, work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    try {
      return await work();
    } finally {
      this.#spent[timing] += performance.now() - start;
    }
  }

  verdict(decision: Decision, explanation: Explanation & Pick<Verdict, 'tokens'>): Verdict {
    const [{ tool, arguments: args }, { secrets }] = [this.shown, this.around];
    return {
      id: this.id,
      ...decision,
      allowed: decision.decision === 'pass',
      ...explanation,
      // A later reading may have shown a value to be secret.
      call: { tool, arguments: structuredClone(secrets.hideValues(args)) },
      probes: this.readings.map((reading) => hideInKept(reading, secrets)),
      timings: { totalMs: performance.now() - this.#start, ...this.#spent },
      ...(this.model && { model: structuredClone(this.model) }),
    };
  }

  failure(thrown: unknown): Verdict {
    const { code, message } = toFailure(thrown);
    const error = { code, message: this.around.secrets.hideValues(message) };
    const explanation = { rationale: error.message, evidence: [] };
    return this.verdict({ decision: 'unavailable', decidedBy: 'failure', error }, explanation);
  }
}
