// What was seen to change by itself is remembered for a while, so that later calls are judged once.
import type { Feed } from './container.js';
import type { Place } from './place.js';

export type Lesson = { kind: 'number'; words: string; position: number } | { kind: 'feed'; feed: Feed };

const KEPT_MS = 60_000;

const lessons = new Map<string, { holder: WeakRef<Node>; path: Place['path']; lesson: Lesson; at: number }>();

export function remember(key: string, { holder, path }: Place, lesson: Lesson): void {
  lessons.set(key, { holder: new WeakRef(holder), path, lesson, at: Date.now() });
}

/** What was still known at `since`, or was learnt later: so nothing is forgotten in the middle of a call. */
export function recall(since: number): { place: Place; lesson: Lesson }[] {
  return [...lessons].flatMap(([key, { holder, path, lesson, at }]) => {
    const node = holder.deref();
    if (node && at > since - KEPT_MS) return { place: { holder: node, path }, lesson };
    lessons.delete(key);
    return [];
  });
}
