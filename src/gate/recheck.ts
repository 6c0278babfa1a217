import { throwIfAborted } from '../common/deadline.js';
import { spell } from '../common/spelling.js';
import type { PendingCall } from './pending-call.js';
import { readProbe } from './probing.js';

/** Reads the probes behind a verdict again. Gives the names of those whose answer has changed. */
export function changedEvidence(pending: PendingCall, signal: AbortSignal): Promise<string[]> {
  // Of two readings of one thing, the model acted on the later.
  const latest = new Map(pending.readings.map((reading) => [`${reading.probe.name} ${spell(reading.args)}`, reading]));
  return pending.timed('recheckMs', async () => {
    const changed = await Promise.all(
      [...latest.values()].map(async ({ probe, args, fingerprint }) => {
        const now = await readProbe(probe, args, pending.probeContext(signal));
        return now.fingerprint === fingerprint ? [] : [probe.name];
      }),
    );
    throwIfAborted(signal);
    return [...new Set(changed.flat())];
  });
}
