// What an origin's tabs and workers agree on, through Web Locks. A tab that closes lets go of all its locks.
import { abortReason } from '../../common/deadline.js';
import type { Release } from '../../common/queue.js';
import type { Claim } from './line.js';

const LABEL_AFTER_MS = 20;

/** A page with an opaque origin is refused locks, and shares its state with no other. */
const locks = (): LockManager | undefined => (globalThis.origin === 'null' ? undefined : globalThis.navigator?.locks);

function hold(name: string, options: LockOptions, onStolen = (): void => {}): Promise<Release> {
  const manager = locks();
  if (!manager) return Promise.resolve(() => {});
  return new Promise((resolve, reject) => {
    const keep = (): Promise<void> => new Promise((letGo) => resolve(() => letGo()));
    manager.request(name, options, keep).catch((error: unknown) => {
      reject(options.signal?.aborted ? abortReason(options.signal) : error);
      onStolen();
    });
  });
}

/** Lock names are shared with other releases of this library, and so never change. */
export class Tabs {
  readonly #name: string;

  constructor(scope: string) {
    this.#name = `sead/${encodeURIComponent(scope)}`;
  }

  async enter({ tool, shared }: Claim, signal: AbortSignal): Promise<Release> {
    const release = await hold(this.#name, { mode: shared ? 'shared' : 'exclusive', signal });
    // Only so that a waiter in another tab can say what it waited for, which no quick call is.
    let label: Promise<Release> | undefined;
    const timer = setTimeout(() => {
      label = hold(`${this.#name}/tool/${tool}`, { mode: 'shared' }).catch(() => () => {});
    }, LABEL_AFTER_MS);
    return () => {
      clearTimeout(timer);
      release();
      void label?.then((unlabel) => unlabel());
    };
  }

  holders(): Promise<string[]> {
    return this.#held('tool');
  }

  /** Leaves a mark that the next state-changing call in any tab takes away. */
  mark(id: string, onTaken: () => void): Promise<Release> {
    return hold(`${this.#name}/mark/${id}`, {}, onTaken);
  }

  async isMarked(id: string): Promise<boolean> {
    return !locks() || (await this.#held('mark')).includes(id);
  }

  async takeMarks(): Promise<void> {
    const steal = async (id: string): Promise<void> => (await hold(`${this.#name}/mark/${id}`, { steal: true }))();
    await Promise.all((await this.#held('mark')).map(steal));
  }

  async #held(kind: string): Promise<string[]> {
    const prefix = `${this.#name}/${kind}/`;
    const { held = [] } = (await locks()?.query()) ?? {};
    return held.flatMap(({ name = '' }) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
  }
}
