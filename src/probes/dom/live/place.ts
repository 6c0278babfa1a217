// A framework may replace a node each time it draws it, so what is learnt is tied to a place and not to a node.
import { isElement, native } from '../tree.js';

/** The way down from a node that stayed, as positions among `partsOf` each node. */
export interface Place {
  holder: Node;
  path: readonly number[];
}

export const textIn = (node: Node): string => native(node, 'textContent') ?? '';

export const isPart = (node: Node): boolean =>
  isElement(node) || (node.nodeType === Node.TEXT_NODE && /\S/.test(textIn(node)));

export const partsOf = (node: Node): Node[] => [...native(node, 'childNodes')].filter(isPart);

export const below = ({ holder, path }: Place, position: number): Place => ({ holder, path: [...path, position] });

export function nodeAt({ holder, path }: Place): Node | undefined {
  return path.reduce<Node | undefined>((node, position) => node && partsOf(node)[position], holder);
}

const identities = new WeakMap<Node, number>();
let count = 0;

/** A number that tells a node from any other, however alike they are. */
export function identityOf(node: Node): number {
  if (!identities.has(node)) identities.set(node, ++count);
  return identities.get(node) as number;
}

export const keyOf = ({ holder, path }: Place): string => [identityOf(holder), ...path].join('/');
