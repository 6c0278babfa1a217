import type { ShownCall } from '../../probes/probe.js';
import { all, fits, holds, type Match } from './conditions.js';
import type { Action, Rule } from './schema.js';

export interface Ruling {
  action: Action;
  readOnly: boolean;
  /** Counted from 1. Missing if no rule matched. */
  rule?: number;
  reason?: string;
}

const STRICTNESS: readonly Action[] = ['allow', 'judge', 'ask', 'block'];

function matches(rule: Rule, call: ShownCall): Match {
  if (![rule.tool].flat().some((name) => fits(name, call.tool))) return false;
  return all(Object.entries(rule.arguments ?? {}).map(([path, condition]) => holds(condition, call.arguments, path)));
}

/** The first rule that matches. Where it is unsure which that is, the strictest of those that it could be. */
export function rulingFor(rules: readonly Rule[], call: ShownCall): Ruling {
  const possible: Ruling[] = [];
  const isCertain = rules.some((rule, index) => {
    const match = matches(rule, call);
    const { action = 'judge', readOnly = false, reason } = rule;
    if (match) possible.push({ action, readOnly, reason, rule: index + 1 });
    return match === true;
  });
  if (!isCertain) possible.push({ action: 'judge', readOnly: false });
  const strictest = possible.reduce((a, b) => (STRICTNESS.indexOf(b.action) > STRICTNESS.indexOf(a.action) ? b : a));
  return { ...strictest, readOnly: possible.every(({ readOnly }) => readOnly) };
}
