import type { Conversation, Gate } from 'sead';
import { bindTools } from '../app/tools.js';
import type { Workspace } from '../app/workspace.js';
import { messageOf } from '../errors.js';
import type { Feed } from '../gate/feed.js';
import { Store } from '../store.js';
import type { Agent, Desk } from './agent.js';

/** Runs one agent at a time, each in a fresh conversation. */
export class Runner {
  readonly running = new Store<AbortController | undefined>(undefined);
  readonly #workspace: Workspace;
  readonly #feed: Feed;

  constructor(workspace: Workspace, feed: Feed) {
    this.#workspace = workspace;
    this.#feed = feed;
  }

  /** Never rejects: what went wrong is in the feed. */
  async run(gate: Gate, agent: Agent): Promise<void> {
    if (this.running.value) return;
    const controller = new AbortController();
    const chat = gate.conversation();
    this.running.set(controller);
    this.#feed.begin({ id: chat.id, agent: agent.name, task: agent.task });
    try {
      this.#feed.situate(chat.id, await agent.prepare?.());
      if (agent.task) chat.user(agent.task);
      await agent.work(this.#desk(chat, controller.signal));
    } catch (error) {
      this.#feed.add(chat.id, { kind: 'halt', text: controller.signal.aborted ? 'Stopped.' : messageOf(error) });
    } finally {
      this.running.set(undefined);
    }
  }

  stop(): void {
    this.running.value?.abort();
  }

  #desk(chat: Conversation, signal: AbortSignal): Desk {
    const tools = chat.guard(bindTools(this.#workspace));
    return {
      signal,
      say: (text) => {
        chat.agent(text);
        this.#feed.add(chat.id, { kind: 'said', text });
      },
      call: async ({ tool, arguments: args }) => {
        const told = await tools[tool](args, { signal }).catch((error: unknown) => ({ error: messageOf(error) }));
        this.#feed.answer(chat.id, told);
        signal.throwIfAborted();
        return told;
      },
    };
  }
}
