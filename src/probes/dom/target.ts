import type { ShownCall } from '../probe.js';
import type { Page } from './page.js';
import { byReference, bySelector, byWords, ownersTargets, pointersIn } from './pointers.js';
import { focused, innermost } from './tree.js';
import { withoutTypedText } from './typing.js';

const MAX_ANCHORS = 3;

export interface Focus {
  /** The elements that the call is known to name. */
  targets: Element[];
  /** Where reading starts: at the targets, and at guesses. */
  anchors: Element[];
}

function whereTheUserIs(page: Page): Element[] {
  const dialogs = bySelector(page, 'dialog[open],[role=dialog],[role=alertdialog]').reverse();
  const inView = innermost((scope) => scope.elementFromPoint(innerWidth / 2, innerHeight / 2));
  return [focused(), ...dialogs, inView].flatMap((element) => element ?? []);
}

export function focusOf(page: Page, call: ShownCall): Focus {
  function firstShown(elements: readonly Element[]): Element[] {
    const shown = elements.find((element) => page.pathTo(element));
    return shown ? (page.pathTo(shown) ?? []).slice(-1) : [];
  }

  const owners = firstShown(ownersTargets(page, call));
  if (owners.length > 0) return { targets: owners, anchors: owners };

  const pointers = pointersIn(withoutTypedText(call));
  const referred = pointers.map((pointer) => firstShown(byReference(page, pointer)));
  const unresolved = pointers.filter((_, at) => referred[at]?.length === 0);
  const anchors = [...referred.flat(), ...byWords(page, unresolved).flatMap(firstShown)].slice(0, MAX_ANCHORS);
  return {
    targets: referred.flat(),
    anchors: anchors.length > 0 ? anchors : firstShown([...whereTheUserIs(page), page.root]),
  };
}
