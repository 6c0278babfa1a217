import { expect, test } from 'vitest';
import { STATUS_WORDS, summarizeCalls } from '../../src/audit/calls.js';
import { decision, outcome, rationale } from './entries.js';

test('each call gets one summary, in the order of the decisions', () => {
  const calls = summarizeCalls([
    outcome('pruned'),
    decision('a'),
    decision('b'),
    outcome('b', { status: 'threw', ms: 1, message: 'no' }),
    outcome('a'),
    rationale('a', 'It came late.'),
    decision('open'),
    decision('blocked', { allowed: false }),
    decision('checked', { checkOnly: true }),
    { type: 'retention', dropped: { seq: 1, hash: '' } },
  ]);
  expect(calls.map(({ id, status }) => [id, STATUS_WORDS[status]])).toEqual([
    ['a', 'ran'],
    ['b', 'ran and threw'],
    ['open', 'may have run'],
    ['blocked', 'refused'],
    ['checked', 'only checked'],
  ]);
  expect(calls.slice(0, 2).map(({ explanation }) => explanation.rationale)).toEqual(['It came late.', 'By rule 1.']);
});
