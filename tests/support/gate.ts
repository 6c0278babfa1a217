import { onTestFinished } from 'vitest';
import { createGate } from '../../src/index.js';
import { readPrompt, scriptedEndpoint, submit } from './scripted-endpoint.js';

export const passing = () => submit('pass');

export const blocking = () => submit('block');

/** A script that gives these replies, one for each step of a case, and then passes. */
export const steps =
  (...replies) =>
  ({ results }) =>
    replies[results.length] ?? passing();

/** A promise with its `resolve`, to hold a script until the test lets it go on. */
export function latch() {
  let open: (value?: unknown) => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const never = () => new Promise(() => {});

/** A probe that takes any arguments. */
export const probe = (read, more = {}) => ({
  name: 'env_look',
  description: 'Look.',
  inputSchema: { type: 'object' },
  read,
  ...more,
});

/**
 * A gate on a scripted endpoint, both closed when the test ends. `tools.act` is a guarded tool that
 * notes its arguments in `ran` and gives 'done'; `judge` checks a call of it; `prompts()` lists what
 * the model was sent, and `last()` is the latest of those.
 */
export async function scriptedGate(script = passing, options = {}) {
  const server = await scriptedEndpoint(script);
  onTestFinished(() => server.close());
  const [events, ran] = [[], []];
  const model = { ...server.model, ...options.model };
  const gate = await createGate({ onEvent: (event) => events.push(event), ...options, model });
  onTestFinished(() => gate.close());
  const chat = gate.conversation();
  const tools = chat.guard({
    act(args) {
      ran.push(args);
      return 'done';
    },
  });
  return {
    server,
    gate,
    chat,
    tools,
    ran,
    events,
    judge: (args = {}, given = {}) => chat.check({ tool: 'act', arguments: args }, given),
    verdicts: () => events.filter(({ type }) => type === 'verdict').map(({ verdict }) => verdict),
    prompts: () => server.bodies.map(({ messages }) => readPrompt(messages)),
    last: () => readPrompt(server.bodies.at(-1).messages),
  };
}
