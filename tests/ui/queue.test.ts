import { expect, test } from 'vitest';
import { ReviewQueue } from '../../src/ui/review/queue.js';

/** The ids of the calls, in the order in which the person is shown them. */
function shown(conversations) {
  const queue = new ReviewQueue(() => {});
  for (const [id, conversation] of Object.entries(conversations)) {
    const { signal } = new AbortController();
    void queue.ask({ id, conversation, expiresAt: Infinity }, { signal, outdated: signal });
  }
  return Object.keys(conversations).map(() => {
    const { request, answer } = queue.current;
    answer({ release: false });
    return request.id;
  });
}

test('sites take turns, and so do the tabs of one, whatever their conversations are called', () => {
  const order = shown({
    a1: 'https://a.example tab 1 x',
    a2: 'https://a.example tab 1 y',
    a3: 'https://a.example tab 1 https://c.example tab 9 z',
    other: 'https://a.example tab 2 x',
    b1: 'https://b.example tab 3 x',
    b2: 'https://b.example tab 3 x',
  });
  expect(order).toEqual(['a1', 'b1', 'other', 'b2', 'a2', 'a3']);
});

test('conversations of no site take turns, each with its oldest call', () => {
  expect(shown({ a1: 'a', a2: 'a', a3: 'a', b1: 'b' })).toEqual(['a1', 'b1', 'a2', 'a3']);
});
