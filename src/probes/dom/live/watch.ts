// Learns what changes by itself, while one call is being decided and the agent can change nothing.
import type { Scope } from '../tree.js';
import { changesIn, type ItemsChange, type TextChange } from './changes.js';
import { withoutClocks } from './clock.js';
import { Container } from './container.js';
import { remember } from './memory.js';
import { isTick, numbersIn, withoutNumbers } from './numbers.js';
import { keyOf, type Place } from './place.js';

const MIN_CHANGES = 3;
const TICK_JITTER_MS = 200;

interface Tally {
  changes: number;
  /** How many readings had been made at the last change. */
  readings: number;
  /** It changed twice between two readings. What changes once in each judging may be aimed at the gate. */
  isBusy: boolean;
}

export class Watch {
  readonly started = Date.now();
  /** Items that were added while it watched. */
  readonly arrivals = new WeakSet<Node>();
  readonly #tallies = new Map<string, Tally>();
  readonly #containers = new Map<string, Container>();
  readonly #lastTicks = new Map<string, number>();
  readonly #rewordings = new Map<string, { place: Place; count: number }>();
  readonly #observer = new MutationObserver((records) => this.#learn(records));
  #readings = 0;

  constructor(readonly decided: AbortSignal) {
    decided.addEventListener('abort', () => this.#observer.disconnect(), { once: true });
  }

  /** To be called as each reading starts. */
  catchUp(scopes: readonly Scope[]): void {
    this.#learn(this.#observer.takeRecords());
    this.#readings++;
    for (const scope of this.decided.aborted ? [] : scopes) {
      this.#observer.observe(scope, { subtree: true, childList: true, characterDataOldValue: true });
    }
  }

  /** Texts whose words keep changing. Two readings of one could agree by chance. */
  get restless(): { place: Place; count: number }[] {
    return [...this.#rewordings.values()].filter(({ count }) => count >= MIN_CHANGES);
  }

  #learn(records: readonly MutationRecord[]): void {
    for (const change of changesIn(records)) {
      if (change.kind === 'text') this.#learnText(change);
      else this.#learnItems(change);
    }
  }

  #learnText({ place, ...texts }: TextChange): void {
    const [before, after] = [withoutClocks(texts.before, this.started), withoutClocks(texts.after, this.started)];
    const words = withoutNumbers(after);
    if (words !== withoutNumbers(before)) {
      const count = (this.#rewordings.get(keyOf(place))?.count ?? 0) + 1;
      this.#rewordings.set(keyOf(place), { place, count });
      return;
    }
    const olds = numbersIn(before);
    for (const [position, number] of numbersIn(after).entries()) {
      const old = olds[position] ?? '';
      if (number === old) continue;
      const key = `${keyOf(place)} ${position} ${words}`;
      const keepsTime = isTick(old, number) && this.#keepsTime(key);
      if (this.#keepsChanging(key) || keepsTime) remember(key, place, { kind: 'number', words, position });
    }
  }

  #learnItems(change: ItemsChange): void {
    const key = keyOf(change.place);
    const container = this.#containers.get(key) ?? new Container();
    this.#containers.set(key, container);
    for (const node of change.added) this.arrivals.add(node);
    if (container.advances(change) && this.#keepsChanging(key)) {
      remember(key, change.place, {
        kind: 'feed',
        feed: { kinds: container.kinds, passingKinds: container.passingKinds },
      });
    }
  }

  /** Counts a change. */
  #keepsChanging(key: string): boolean {
    const last = this.#tallies.get(key);
    const changes = (last?.changes ?? 0) + 1;
    const isBusy = last !== undefined && (last.isBusy || last.readings === this.#readings);
    this.#tallies.set(key, { changes, readings: this.#readings, isBusy });
    return isBusy && changes >= MIN_CHANGES;
  }

  /** Notes a step of one second, and tells whether the last came a second before it. */
  #keepsTime(key: string): boolean {
    const gap = performance.now() - (this.#lastTicks.get(key) ?? -Infinity);
    this.#lastTicks.set(key, performance.now());
    return Math.abs(gap - 1000) < TICK_JITTER_MS;
  }
}
