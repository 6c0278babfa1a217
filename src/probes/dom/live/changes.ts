// What a batch of mutations comes to. Content that was drawn again as it was comes to nothing.
import { isElement, native } from '../tree.js';
import { below, isPart, type Place, partsOf, textIn } from './place.js';

export interface TextChange {
  kind: 'text';
  place: Place;
  before: string;
  after: string;
}

/** A container gained or lost items, or its items moved along. */
export interface ItemsChange {
  kind: 'items';
  place: Place;
  added: Node[];
  removed: Node[];
  lengthBefore: number;
  length: number;
}

export type Change = TextChange | ItemsChange;

/** More in one batch is a new page, and not worth the time. */
const MAX_RECORDS = 2000;

function partsBefore(parent: Node, records: readonly MutationRecord[]): Node[] {
  const nodes: Node[] = [...native(parent, 'childNodes')];
  for (const { previousSibling, addedNodes, removedNodes } of [...records].reverse()) {
    nodes.splice(previousSibling ? nodes.indexOf(previousSibling) + 1 : 0, addedNodes.length, ...removedNodes);
  }
  return nodes.filter(isPart);
}

function without(nodes: readonly Node[], others: readonly Node[]): Node[] {
  const excluded = new Set(others);
  return nodes.filter((node) => !excluded.has(node));
}

/** Whether, in two lists of one length, items made way for a new one, and were not just rewritten where they stood. */
function hasMovedAlong(before: readonly Node[], after: readonly Node[]): boolean {
  const [old, now] = [before, after].map((nodes, side) => {
    return nodes.filter((node, at) => node !== (side ? before : after)[at]);
  }) as [Node[], Node[]];
  if (without(now, old).length < now.length) return true;
  const [oldTexts, texts] = [old.map(textIn), now.map(textIn)];
  const known = new Set(oldTexts);
  const changed = texts.filter((text, at) => text !== oldTexts[at]);
  return changed.some((text) => known.has(text)) && changed.some((text) => !known.has(text));
}

function* compare(place: Place, before: readonly Node[], after: readonly Node[]): Generator<Change> {
  if (before.length !== after.length || hasMovedAlong(before, after)) {
    const [added, removed] = [without(after, before), without(before, after)];
    yield { kind: 'items', place, added, removed, lengthBefore: before.length, length: after.length };
    return;
  }
  for (const [at, node] of after.entries()) {
    const old = before[at] as Node;
    if (old === node || textIn(old) === textIn(node)) continue;
    if (isElement(old) && isElement(node)) yield* compare(below(place, at), partsOf(old), partsOf(node));
    else yield { kind: 'text', place: below(place, at), before: textIn(old), after: textIn(node) };
  }
}

export function* changesIn(records: readonly MutationRecord[]): Generator<Change> {
  if (records.length > MAX_RECORDS) return;
  const byTarget = new Map<Node, MutationRecord[]>();
  for (const record of records) byTarget.set(record.target, [...(byTarget.get(record.target) ?? []), record]);
  for (const [target, own] of byTarget) {
    if (!native(target, 'isConnected')) continue;
    if (own[0]?.type === 'childList') {
      yield* compare({ holder: target, path: [] }, partsBefore(target, own), partsOf(target));
    } else if (isPart(target)) {
      const holder = target.parentNode as Node;
      const place = { holder, path: [partsOf(holder).indexOf(target)] };
      yield { kind: 'text', place, before: own[0]?.oldValue ?? '', after: textIn(target) };
    }
  }
}
