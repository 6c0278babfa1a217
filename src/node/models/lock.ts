import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { onAbort, sleep, throwIfAborted } from '../../common/deadline.js';
import { SeadError } from '../../common/errors.js';
import { codeOf, storageFailed } from './disk.js';

const POLL_MS = 200;
/** A lock that nobody has touched for this long belonged to a process that was killed. */
const STALE_MS = 10_000;

/** Runs `work` while holding the lock at `path`. Its signal also aborts if the lock is lost. */
export async function withLock<T>(
  path: string,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  // Loaded late, because it hooks the process's exit as it loads.
  const { default: lockfile } = await import('proper-lockfile');
  const held = new AbortController();
  const onCompromised = (cause: Error): void => {
    held.abort(new SeadError('storage_failed', `Another process took over ${path}. Try again.`, { cause }));
  };
  const tryLock = (): Promise<(() => Promise<void>) | undefined> =>
    lockfile
      .lock(path, { lockfilePath: path, realpath: false, stale: STALE_MS, update: 1000, onCompromised })
      .catch((error) => (codeOf(error) === 'ELOCKED' ? undefined : storageFailed(error)));

  throwIfAborted(signal);
  await mkdir(dirname(path), { recursive: true }).catch(storageFailed);
  let release = await tryLock();
  while (!release) release = await sleep(POLL_MS, signal).then(tryLock);
  const unlink = onAbort(signal, (reason) => held.abort(reason));
  try {
    return await work(held.signal);
  } finally {
    unlink();
    await release().catch(() => {});
  }
}
