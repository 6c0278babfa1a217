import { onAbort, sleep, until } from '../../../common/deadline.js';
import type { Review } from '../../../gate/review/request.js';
import type { ToClient } from '../messages.js';
import type { Connection } from './connection.js';
import type { Link } from './link.js';

const RETRY_MS = 500;

function reviewOn(link: Link, review: Review): void {
  async function answer({ id, request }: ToClient<'review'>): Promise<void> {
    const [withdrawn, outdated] = [new AbortController(), new AbortController()];
    const stops = [
      onAbort(link.lost, () => withdrawn.abort()),
      link.listen((message) => {
        if (message.type === 'outdated' && message.id === id) outdated.abort();
        if (message.type === 'withdrawn' && message.id === id) withdrawn.abort();
      }),
    ];
    const context = { signal: withdrawn.signal, outdated: outdated.signal };
    const answer = await (async () => review(request, context))().catch(console.error);
    for (const stop of stops) stop();
    link.post({ type: 'reviewed', id, answer });
  }
  link.listen((message) => message.type === 'review' && answer(message));
  link.watch();
  link.post({ type: 'reviewer' });
}

/** Takes the host's stopped calls to `review`, from one link to the next, until the connection is closed. */
export async function keepReviewing(connection: Connection, review: Review): Promise<void> {
  while (!connection.closed.aborted) {
    const link = await connection.link().catch(() => undefined);
    if (link) {
      reviewOn(link, review);
      await until(link.lost, new Promise(() => {})).catch(() => {});
    }
    await sleep(RETRY_MS, connection.closed).catch(() => {});
  }
}
