import { locate, startThread } from '#platform';
import { throwIfAborted, within } from '../../common/deadline.js';
import { toFailure } from '../../common/errors.js';
import type { Engine, LoadOptions } from '../engine.js';
import { Connection, UNLOADED } from './connection.js';
import type { DeviceReport, LocalRequest } from './protocol.js';
import { sharedEngine } from './tabs/engine.js';
import { tabsCanShare } from './tabs/origin.js';
import { loadEngine } from './worker-engine.js';

export { loadEngine };

export const CHECK_TIMEOUT_MS = 120_000;

export async function startWorkerEngine(request: LocalRequest, options: Required<LoadOptions>): Promise<Engine> {
  const canShare = !request.unshared && (await tabsCanShare());
  throwIfAborted(options.signal);
  const located = locate(request);
  const openWorker = (): Connection => new Connection(startThread);
  return canShare
    ? sharedEngine({ request: located, openWorker }, options)
    : loadEngine(openWorker(), located, options);
}

/** Asks in a worker, since that is where the model would run. Only an abort makes it reject. */
export async function checkInWorker(request: LocalRequest, signal: AbortSignal | undefined): Promise<DeviceReport> {
  let connection: Connection | undefined;
  try {
    const located = locate(request);
    const opened = new Connection(startThread);
    connection = opened;
    return await within(CHECK_TIMEOUT_MS, 'Checking the device', signal, () =>
      opened.call((api) => api.check(located)),
    );
  } catch (error) {
    throwIfAborted(signal);
    return { adapter: null, canRun: false, error: toFailure(error), notices: [] };
  } finally {
    await connection?.end(UNLOADED);
  }
}
