import { excerpt } from '../common/excerpt.js';
import { head } from '../common/json.js';

/** About what English has. Where a text has fewer, the engine refuses the prompt, and the window shrinks. */
const CHARS_PER_TOKEN = 4;
const MOST_ROOM = 65_536 * CHARS_PER_TOKEN;
const LEAST_ROOM = 128;

/**
 * What the model sees of a conversation that may outgrow its context. Of the room, the user's words and the new text
 * get at most a quarter each, and the text just before the new one at least a quarter.
 */
export class ReplyWindow {
  /** Characters that have left the window. */
  omitted = 0;
  #cleared = '';
  #room = MOST_ROOM;
  #shown = 0;

  constructor(private readonly user: string) {}

  get quarter(): number {
    return Math.floor(this.#room / 4);
  }

  fit(contextTokens: number): void {
    this.#room = Math.min(this.#room, contextTokens * CHARS_PER_TOKEN);
  }

  /** For when what was last shown did not fit. False if it can get no smaller. */
  shrink(): boolean {
    this.#room = Math.floor(Math.min(this.#room, this.#shown) * 0.75);
    return this.#room >= LEAST_ROOM;
  }

  show(fresh: string): { user: string; reply: string } {
    this.#makeRoom(fresh);
    const user = excerpt(this.user, this.quarter);
    const reply = `${this.omitted > 0 ? '…' : ''}${this.#cleared}${fresh}`;
    this.#shown = user.length + reply.length;
    return { user, reply };
  }

  add(cleared: string): void {
    this.#makeRoom(cleared);
    this.#cleared += cleared;
  }

  /** It moves in long jumps, as each one costs the cache. */
  #makeRoom(fresh: string): void {
    if (this.#cleared.length + fresh.length <= this.quarter * 3) return;
    const dropped = head(this.#cleared, Math.max(0, this.#cleared.length - this.quarter)).length;
    this.#cleared = this.#cleared.slice(dropped);
    this.omitted += dropped;
  }
}
