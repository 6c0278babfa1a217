// Where the dialog has to be for a person to reach it.

/** Follows the element that `pick` chooses down through open shadow roots. */
function deepest(pick: (scope: Document | ShadowRoot) => Element | null): Element | null {
  let element = pick(document);
  while (element?.shadowRoot) {
    const inner = pick(element.shadowRoot);
    if (!inner || inner.getRootNode() !== element.shadowRoot) break;
    element = inner;
  }
  return element;
}

export const focusedElement = (): Element | null => deepest((scope) => scope.activeElement);

/** Everything outside the page's topmost modal or fullscreen element is inert. Its backdrop covers the corner. */
export function reachableParent(): Element {
  const modal =
    deepest((scope) => scope.elementFromPoint(0, 0))?.closest(':modal') ??
    [...document.querySelectorAll(':modal')].at(-1);
  return modal ?? document.body ?? document.documentElement;
}
