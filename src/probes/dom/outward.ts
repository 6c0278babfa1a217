// The order in which a page is read: nearest to the call's target first, so that a limit cuts what is far away.
import { throwIfAborted } from '../../common/deadline.js';
import type { Page } from './page.js';

const SLICE_MS = 25;
/** A reading takes two walks, and the gate gives it 10 s. */
const MAX_MS = 3500;

function* subtree(page: Page, element: Element, direction: 1 | -1): Generator<Element> {
  if (direction > 0) yield element;
  const children = page.shows(element) ? page.childrenOf(element) : [];
  for (let at = 0; at < children.length; at++) {
    yield* subtree(page, children[direction > 0 ? at : children.length - 1 - at] as Element, direction);
  }
  if (direction < 0) yield element;
}

/** Everything from the end of `path` on, or everything before it but its ancestors. */
function* side(page: Page, path: readonly Element[], direction: 1 | -1): Generator<Element> {
  if (direction > 0) yield* subtree(page, path.at(-1) as Element, 1);
  for (let level = path.length - 1; level > 0; level--) {
    const siblings = page.childrenOf(path[level - 1] as Element);
    for (let at = siblings.indexOf(path[level] as Element) + direction; siblings[at]; at += direction) {
      yield* subtree(page, siblings[at] as Element, direction);
    }
  }
}

function* outward(page: Page, anchors: readonly Element[]): Generator<Element> {
  const paths = anchors.map((anchor) => page.pathTo(anchor) ?? []).filter((path) => path.length > 0);
  // The row, form or dialog around an element says what it is for.
  const walks = new Set<Iterator<Element>>(
    paths.flatMap((path) => [[...path].reverse().values(), side(page, path, 1), side(page, path, -1)]),
  );
  const seen = new Set<Element>();
  while (walks.size > 0) {
    for (const walk of walks) {
      const { done, value } = walk.next();
      if (done) walks.delete(walk);
      else if (seen.size < seen.add(value).size) yield value;
    }
  }
}

/** Lets the page paint. A timer would take a second in a background tab. */
function pause(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/** Visits each element, nearest to `anchors` first, while `visit` gives true. Tells whether it reached them all. */
export async function visitOutward(
  page: Page,
  anchors: readonly Element[],
  signal: AbortSignal,
  visit: (element: Element) => boolean,
): Promise<boolean> {
  const started = performance.now();
  let resumed = started;
  for (const element of outward(page, anchors)) {
    if (!visit(element)) return false;
    if (performance.now() - resumed < SLICE_MS) continue;
    await pause();
    throwIfAborted(signal);
    resumed = performance.now();
    if (resumed - started > MAX_MS) return false;
  }
  return true;
}

/** The values of `found`, in the order of their elements on the page. */
export function inPageOrder<T>(page: Page, found: ReadonlyMap<Element, T>): T[] {
  const placed = [...found].map(([element, value]) => {
    const path = page.pathTo(element) ?? [];
    const steps = path.slice(1).map((step, at) => page.childrenOf(path[at] as Element).indexOf(step));
    return { place: steps.map((step) => String(step).padStart(9, '0')).join(''), value };
  });
  return placed.sort((a, b) => (a.place < b.place ? -1 : 1)).map(({ value }) => value);
}
