// Shows a page without what changes by itself.
import { FIELD } from '../kinds.js';
import type { Lens, Page } from '../page.js';
import { ancestry, isElement, matches, native, parentOf, tagOf } from '../tree.js';
import { withoutClocks } from './clock.js';
import { type Feed, kindOf } from './container.js';
import { type Lesson, recall } from './memory.js';
import { withoutNumbers } from './numbers.js';
import { nodeAt, type Place, partsOf } from './place.js';
import type { Watch } from './watch.js';

const ITEM = 'li,tr,article,[role=listitem],[role=row],[role=article]';
const ENTERED = `:is(${FIELD}):not(output)`;

type Note = Lesson | { kind: 'restless'; count: number };

function hasLikeSibling(element: Element): boolean {
  const siblings = [native(element, 'previousElementSibling'), native(element, 'nextElementSibling')];
  return siblings.some((sibling) => sibling && kindOf(sibling) === kindOf(element));
}

/** The item of a marked region that `target` belongs to; or `target` itself, if it is in no such region. */
function itemOf(page: Page, target: Element): Element {
  const around = ancestry(target);
  const region = around.findIndex((element) => matches(element, page.liveSelector));
  const inward = around.slice(0, Math.max(region, 0)).reverse();
  return inward.find((element) => matches(element, ITEM)) ?? inward.find(hasLikeSibling) ?? inward[0] ?? target;
}

export class SteadyLens implements Lens {
  readonly #targetItems: readonly Element[];
  readonly #aroundTargets: ReadonlySet<Element>;
  readonly #feeds = new Map<Node | null, Feed>();
  /** By parent, since a text node may be replaced while the page is being read. */
  readonly #textNotes = new Map<Node | null, { at: number | undefined; note: Note }[]>();

  constructor(
    readonly page: Page,
    targets: readonly Element[],
    readonly watch: Watch,
  ) {
    const particular = targets.filter((target) => !this.#isWholePage(target));
    this.#targetItems = particular.map((target) => itemOf(page, target));
    this.#aroundTargets = new Set(particular.flatMap(ancestry));
    for (const { place, lesson } of recall(watch.started)) {
      if (lesson.kind === 'feed') this.#addFeed(place, lesson.feed);
      else this.#addTextNote(place, lesson);
    }
    for (const { place, count } of watch.restless) this.#addTextNote(place, { kind: 'restless', count });
  }

  hides(node: Node): boolean {
    if (isElement(node) && this.#aroundTargets.has(node)) return false;
    if (isElement(node) && matches(node, this.page.liveSelector)) return true;
    return this.#isFeedItem(node) || this.#leadsToTargetItem(parentOf(node as Element | Text));
  }

  wordsOf(node: Text): string {
    if (this.#isEntered(node)) return node.data;
    const text = this.withoutClocks(node.data);
    const nearby = this.#textNotes.get(node.parentNode);
    if (!nearby) return text;
    const at = partsOf(node.parentNode as Node).indexOf(node);
    const notes = nearby.filter((one) => one.at === at).map(({ note }) => note);
    const words = withoutNumbers(text);
    const isLive = (position: number): boolean =>
      !this.#isInTargetItem(parentOf(node)) &&
      notes.some((note) => note.kind === 'number' && note.words === words && note.position === position);
    return withoutNumbers(text, isLive) + notes.map((note) => (note.kind === 'restless' ? note.count : '')).join('');
  }

  withoutClocks(text: string): string {
    return withoutClocks(text, this.watch.started);
  }

  #addFeed(place: Place, feed: Feed): void {
    const node = nodeAt(place);
    const container = node && (isElement(node) ? node : (node as ShadowRoot).host);
    if (!container || this.#isWholePage(container)) return;
    if (!this.#aroundTargets.has(container) && !this.#isInTargetItem(container)) this.#feeds.set(node, feed);
  }

  #addTextNote({ holder, path }: Place, note: Note): void {
    const parent = nodeAt({ holder, path: path.slice(0, -1) });
    if (parent) this.#textNotes.set(parent, [...(this.#textNotes.get(parent) ?? []), { at: path.at(-1), note }]);
  }

  #isFeedItem(node: Node): boolean {
    const feed = this.#feeds.get(native(node, 'parentNode'));
    if (!feed?.kinds.has(kindOf(node))) return false;
    return this.watch.arrivals.has(node) || feed.passingKinds.has(kindOf(node));
  }

  #isWholePage(element: Element): boolean {
    return element === this.page.root || /^(html|body)$/.test(tagOf(element));
  }

  #isInTargetItem(element: Element | null): boolean {
    return ancestry(element).some((outer) => this.#targetItems.includes(outer));
  }

  /** Whether it is in a marked region, and is shown only because the target's item is somewhere in it. */
  #leadsToTargetItem(element: Element | null): boolean {
    if (!element || !this.#aroundTargets.has(element) || this.#isInTargetItem(element)) return false;
    return ancestry(element).some((outer) => matches(outer, this.page.liveSelector));
  }

  /** The value of an editable element counts to the letter. */
  #isEntered(node: Text): boolean {
    return ancestry(parentOf(node)).some((outer) => matches(outer, ENTERED));
  }
}
