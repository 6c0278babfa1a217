// A lock that is held only during synchronous work, so that a busy event loop cannot let it go stale.
// Not proper-lockfile, where two waiters can both take over a stale lock, which would fork the chain.
import { mkdirSync, rmdirSync, statSync, utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** A lock that nobody has touched for this long belonged to a process that was killed. */
const STALE_MS = 4000;
const WAIT_MS = 8000;
const MAX_POLL_MS = 20;

export interface Lock {
  isHeld(): boolean;
  /** Keeps the lock fresh during long work. Throws if it was taken over. */
  renew(): void;
}

const touchedAt = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mtimeMs;

/** In either direction, since clocks are set back too. */
const isStale = (path: string): boolean => Math.abs(Date.now() - (touchedAt(path) ?? Date.now())) > STALE_MS;

function succeeds(change: (path: string) => void, path: string, unless: string): boolean {
  try {
    change(path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === unless) return false;
    throw error;
  }
}

const take = (path: string): boolean => succeeds(mkdirSync, path, 'EEXIST');
const remove = (path: string): boolean => succeeds(rmdirSync, path, 'ENOENT');

/** Under a lock of its own, or a slower waiter would remove the lock that a faster one has just taken. */
function removeIfStale(path: string): void {
  if (!isStale(path)) return;
  const guard = `${path}.takeover`;
  if (isStale(guard)) remove(guard);
  if (!take(guard)) return;
  try {
    if (isStale(path)) remove(path);
  } finally {
    remove(guard);
  }
}

export async function withLock(path: string, work: (lock: Lock) => void): Promise<void> {
  const giveUpAt = performance.now() + WAIT_MS;
  for (let tries = 1; !take(path); tries++) {
    if (performance.now() > giveUpAt) throw new Error(`it was locked for more than ${WAIT_MS} ms (${path}).`);
    removeIfStale(path);
    await sleep(Math.min(tries, MAX_POLL_MS) * Math.random());
  }
  let touched = touchedAt(path);
  const isHeld = (): boolean => touchedAt(path) === touched;
  function renew(): void {
    if (!isHeld()) throw new Error('another process took over its lock.');
    utimesSync(path, new Date(), new Date());
    touched = touchedAt(path);
  }
  try {
    work({ isHeld, renew });
  } finally {
    if (isHeld()) remove(path);
  }
}
