import { attribute, isElement, tagOf } from '../tree.js';
import type { ItemsChange } from './changes.js';
import { textIn } from './place.js';

/** Coarse enough to fit all of a feed's items, and yet to tell them from a heading or a status line beside them. */
export function kindOf(node: Node): string {
  if (!isElement(node)) return 'text';
  return [tagOf(node), attribute(node, 'role'), !attribute(node, 'id'), !attribute(node, 'class')].join();
}

function unlike(nodes: readonly Node[], others: readonly Node[]): Node[] {
  const texts = new Set(others.map(textIn));
  return nodes.filter((node) => !texts.has(textIn(node)));
}

export interface Feed {
  /** The kinds of its items: those that came or went more than once. */
  readonly kinds: ReadonlySet<string>;
  /** The kinds that it has dropped or drawn anew, no node of which can be expected to stay. */
  readonly passingKinds: ReadonlySet<string>;
}

/** What has come and gone in one container, which may turn out to be a feed. */
export class Container implements Feed {
  readonly kinds = new Set<string>();
  readonly passingKinds = new Set<string>();
  readonly #kindsSeen = new Set<string>();
  readonly #texts = new Set<string>();
  #shortest = Infinity;
  #longest = 0;

  /** Tells whether this change is a feed's: it keeps some items, and is no return to an earlier state. */
  advances({ added, removed, lengthBefore, length }: ItemsChange): boolean {
    const fresh = unlike(added, removed);
    for (const kind of new Set((fresh.length > 0 ? fresh : unlike(removed, added)).map(kindOf))) {
      (this.#kindsSeen.has(kind) ? this.kinds : this.#kindsSeen).add(kind);
    }
    for (const node of removed) {
      this.passingKinds.add(kindOf(node));
      this.#texts.add(textIn(node));
    }
    const isNew =
      fresh.some((node) => !this.#texts.has(textIn(node))) ||
      (length === lengthBefore && added.length > 0 && added.length < length / 2) ||
      length > Math.max(this.#longest, lengthBefore) ||
      length < Math.min(this.#shortest, lengthBefore);
    for (const node of fresh) this.#texts.add(textIn(node));
    this.#shortest = Math.min(this.#shortest, lengthBefore, length);
    this.#longest = Math.max(this.#longest, lengthBefore, length);
    return isNew && length > fresh.length;
  }
}
