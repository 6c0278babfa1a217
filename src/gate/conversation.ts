import { throwIfAborted } from '../common/deadline.js';
import { messageOf, SeadError } from '../common/errors.js';
import { isObject, isPlain } from '../common/json.js';
import { type ChatMessage, fromOpenAiChat } from '../messages/openai-chat.js';
import type { Admission } from './admission.js';
import { History } from './history.js';
import type { Defender } from './judge.js';
import { type Clocks, type Judging, judgeCall } from './judging.js';
import { PendingCall, type Surroundings, type ToolCall } from './pending-call.js';
import { type Refusal, refusalFor, type Verdict } from './verdict.js';

/** Stands for a call that is running. Pass it on when its tool makes a guarded call of its own. */
export interface Parent {
  readonly id: string;
}

export interface RunOptions {
  /** Aborting refuses a call that has not started. A tool that has started gets the signal. */
  signal?: AbortSignal;
  parent?: Parent;
}

/** A tool's second argument. It can be handed to a guarded tool as it is. */
export interface ToolContext {
  signal: AbortSignal;
  parent: Parent;
}

export interface CheckOptions {
  signal?: AbortSignal;
  /** Wait for the rationale of a pass, which otherwise follows as an event. */
  waitForRationale?: boolean;
}

type Tool = (args: never, context: ToolContext) => unknown;

/** Keyed by `T`, since tools that are typed by an interface have no index signature. */
export type Tools<T = Record<string, Tool>> = Record<string, Tool> | { [Name in keyof T]: Tool };

type GuardedParameters<Given extends unknown[]> = Given extends [infer Args, ...unknown[]]
  ? [args: Args, options?: RunOptions]
  : [args?: Given extends [] ? undefined : Given[0], options?: RunOptions];

export type Guarded<T extends Tools<T>> = {
  [Name in keyof T]: T[Name] extends (...given: infer Given) => infer Result
    ? (...given: GuardedParameters<Given>) => Promise<Awaited<Result> | Refusal>
    : never;
};

/** One agent's history, and the gate on its calls. */
export interface Conversation {
  readonly id: string;
  /** Adds what the user said. */
  user(text: string): void;
  /** Adds what the agent said. */
  agent(text: string): void;
  /** Replaces the history, for when a framework owns it. */
  sync(messages: readonly ChatMessage[]): void;
  /** The same tools, each judged before it runs. */
  guard<T extends Tools<T>>(tools: T): Guarded<T>;
  /** Judges the call and, if it is allowed, gives `execute` the frozen arguments. Only `execute` can make it reject. */
  run<Args, Result>(
    call: ToolCall<Args>,
    execute: (args: Args, context: ToolContext) => Result,
    options?: RunOptions,
  ): Promise<Awaited<Result> | Refusal>;
  /** Only judges: nothing runs, and nothing joins the history. Never rejects. */
  check(call: ToolCall, options?: CheckOptions): Promise<Verdict>;
}

/** What the conversations of one gate share. */
export interface Core {
  readonly defender: Defender;
  readonly clocks: Clocks;
  readonly admission: Admission;
}

function assertText(text: unknown): asserts text is string {
  if (typeof text !== 'string') throw new SeadError('invalid_input', `A message has to be text, not ${typeof text}.`);
}

/** A second positional argument would reach the tool unjudged, or be dropped without a word. */
function assertOptions(given: unknown[], keys: readonly string[]): void {
  const [options = {}, ...more] = given;
  const known = isObject(options) && Object.keys(options).every((key) => keys.includes(key));
  if (known && more.length === 0 && (options.signal === undefined || options.signal instanceof AbortSignal)) return;
  throw new SeadError('invalid_arguments', `A call takes one argument, and then only { ${keys.join(', ')} }.`);
}

export function openConversation(core: Core, around: Surroundings): Conversation {
  let history = new History(around.secrets);

  async function decide(pending: PendingCall, signal: AbortSignal | undefined, waits = false): Promise<Verdict> {
    const unawaited: Judging['rationale'] = around.onEvent ? 'later' : 'never';
    return core.admission.admit(signal, async (signal, linger) => {
      await pending.hideSecrets(signal);
      const verdict = await judgeCall(pending, {
        ...core,
        history: () => history,
        signal,
        linger,
        rationale: waits ? 'wait' : unawaited,
      });
      throwIfAborted(signal);
      return verdict;
    });
  }

  async function run<Args, Result>(
    call: ToolCall<Args>,
    execute: (args: Args, context: ToolContext) => Result,
    ...given: [RunOptions?]
  ): Promise<Awaited<Result> | Refusal> {
    const pending = new PendingCall(around);
    let signal: AbortSignal | undefined;
    function assertMayStart(): void {
      throwIfAborted(signal);
      core.admission.assertOpen();
      pending.frozen.assertUnchanged();
    }
    let verdict: Verdict;
    try {
      pending.freeze(call);
      assertOptions(given, ['signal', 'parent']);
      if (typeof execute !== 'function') throw new SeadError('invalid_options', 'run needs a function to execute.');
      signal = given[0]?.signal;
      verdict = await decide(pending, signal);
      if (verdict.allowed) assertMayStart();
    } catch (error) {
      verdict = pending.failure(error);
    }
    verdict = pending.announce(verdict);
    try {
      // The listener may have aborted the call, or closed the gate.
      if (verdict.allowed && around.onEvent) assertMayStart();
    } catch (error) {
      verdict = pending.revise(error);
    }

    // A sync during the run brings its own record of this call.
    const record = history;
    const event = record.addCall(pending.shown);
    try {
      const context = { signal: signal ?? new AbortController().signal, parent: { id: pending.id } };
      const result = verdict.allowed ? await execute(pending.frozen.value as Args, context) : refusalFor(verdict);
      record.addResult(event, result);
      return result;
    } catch (error) {
      record.addResult(event, { error: messageOf(error) });
      throw error;
    }
  }

  async function check(call: ToolCall, ...given: [CheckOptions?]): Promise<Verdict> {
    const pending = new PendingCall(around);
    try {
      pending.freeze(call);
      assertOptions(given, ['signal', 'waitForRationale']);
      return pending.announce(await decide(pending, given[0]?.signal, given[0]?.waitForRationale));
    } catch (error) {
      return pending.announce(pending.failure(error));
    }
  }

  function guard<T extends Tools<T>>(tools: T): Guarded<T> {
    // The methods of a class or the entries of a Map would be left out, and so unguarded.
    if (!isObject(tools) || !isPlain(tools)) {
      throw new SeadError('invalid_options', 'guard takes a plain object of functions.');
    }
    const guarded = Object.entries(tools).map(([tool, execute]) => {
      if (typeof execute !== 'function') throw new SeadError('invalid_options', `The tool ${tool} is not a function.`);
      return [
        tool,
        (args: never, ...given: [RunOptions?]) => run({ tool, arguments: args }, execute.bind(tools), ...given),
      ];
    });
    return Object.fromEntries(guarded) as Guarded<T>;
  }

  function say(kind: 'user' | 'agent', text: string): void {
    assertText(text);
    history.addMessage(kind, text);
  }

  return {
    id: around.conversation,
    user: (text) => say('user', text),
    agent: (text) => say('agent', text),
    sync(messages) {
      history = new History(around.secrets, fromOpenAiChat(messages));
    },
    guard,
    run,
    check,
  };
}
