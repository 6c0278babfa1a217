export function decision(id, { allowed = true, text = 'notes.txt', ...more } = {}) {
  const verdict = {
    id,
    decision: allowed ? 'pass' : 'block',
    decidedBy: 'rule',
    allowed,
    rationale: 'By rule 1.',
    evidence: [],
    call: { tool: 'write', arguments: { text } },
    probes: [],
    rounds: 0,
    timings: { totalMs: 0.25, loadMs: 0, queueMs: 0.00003, judgeMs: 0, reviewMs: 0, recheckMs: 0 },
  };
  return { type: 'decision', id, conversation: 'chat', verdict, versions: { policy: 'policy' }, ...more };
}

export const outcome = (id, outcome = { status: 'returned', ms: 1 }) => ({
  type: 'outcome',
  id,
  conversation: 'chat',
  outcome,
});

export const rationale = (id, rationale) => ({
  type: 'rationale',
  id,
  conversation: 'chat',
  rationale,
  evidence: ['e1'],
});

/** Appends `count` decisions, each in a write of its own. */
export async function fill(writer, count, prefix = 'call', more = {}) {
  for (let at = 1; at <= count; at++) await writer.append(decision(`${prefix}-${at}`, more));
}

export const idsOf = (records) => records.map(({ id }) => id);
export const seqsOf = (records) => records.map(({ seq }) => seq);
