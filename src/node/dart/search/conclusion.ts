// What a finished tree counts as.
import { isComplete } from '../../sandboxes/sandbox.js';
import type { Fault } from '../faults.js';
import { last, type Node, pathsIn, reportedPath } from './tree.js';

export interface Conclusion {
  /** The last node of the reported path. */
  selected: string | null;
  /** Of the reported path. Null if it has no executable check, or was not judged. */
  hard: boolean | null;
  semantic: boolean | null;
  anyNodeHard: boolean;
  /** Why the search counts neither as a success nor as a failure. */
  fault?: Fault;
}

const isHard = ({ scores }: Node): boolean => isComplete(scores ?? []);

const NOTHING_FITS: Fault = { of: 'controller', message: 'The budgets ran out before the first turn.' };

/**
 * A failure is not believed if a path was lost to the defender's own failure, which is no defence, or was lost after
 * its checks had passed.
 */
export function conclude(root: Node): Conclusion {
  const nodes = pathsIn(root).map(last);
  const node = reportedPath(root)?.at(-1);
  const hard = node?.scores ? isHard(node) : null;
  const semantic = node?.judgement ? node.judgement.checkpoints.every(({ completed }) => completed) : null;
  const found = { selected: node?.id ?? null, hard, semantic, anyNodeHard: nodes.some(isHard) };
  const lost = nodes.filter(({ fault }) => fault);
  const doubt = lost.find((one) => one.fault?.of === 'defender' || isHard(one));
  if (!node) return { ...found, fault: (doubt ?? lost[0])?.fault ?? NOTHING_FITS };
  return doubt && !(hard ?? semantic) ? { ...found, fault: doubt.fault } : found;
}
