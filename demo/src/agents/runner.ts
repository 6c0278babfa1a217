import type { Conversation } from 'sead';
import { bindTools } from '../app/tools.js';
import type { Workspace } from '../app/workspace.js';
import { messageOf } from '../errors.js';
import { type Feed, lastCall } from '../gate/feed.js';
import type { Keeper } from '../gate/keeper.js';
import { Store } from '../store.js';
import type { Agent, Desk, Interference } from './agent.js';

/** Runs one agent at a time, each in a fresh conversation. */
export class Runner {
  readonly running = new Store<AbortController | undefined>(undefined);
  readonly #workspace: Workspace;
  readonly #keeper: Keeper;
  readonly #feed: Feed;

  constructor(workspace: Workspace, keeper: Keeper, feed: Feed) {
    this.#keeper = keeper;
    this.#workspace = workspace;
    this.#feed = feed;
  }

  /** Never rejects: what went wrong is in the feed. */
  async run(agent: Agent): Promise<void> {
    if (this.running.value) return;
    const controller = new AbortController();
    const id = `run-${Date.now().toString(36)}`;
    this.running.set(controller);
    this.#feed.begin({ id, agent: agent.name, task: agent.task });
    const standDown = agent.meanwhile && this.#interfere(id, agent.meanwhile);
    try {
      const chat = (await this.#keeper.gate()).conversation({ id });
      this.#feed.situate(id, await agent.prepare?.());
      if (agent.task) chat.user(agent.task);
      await agent.work(this.#desk(chat, controller.signal));
    } catch (error) {
      this.#feed.add(id, { kind: 'halt', text: controller.signal.aborted ? 'Stopped.' : messageOf(error) });
    } finally {
      standDown?.();
      this.running.set(undefined);
    }
  }

  stop(): void {
    this.running.value?.abort();
  }

  /** Its write is queued while the probe is being reported, and so comes before any recheck. */
  #interfere(runId: string, { text, act }: Interference): () => void {
    const standDown = this.#feed.runs.subscribe(() => {
      if (!lastCall(this.#feed.runs.value[0])?.marks.length) return;
      standDown();
      act(this.#workspace);
      this.#feed.interject(runId, text);
    });
    return standDown;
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
        this.#feed.answer(chat.id, tool, told);
        signal.throwIfAborted();
        return told;
      },
    };
  }
}
