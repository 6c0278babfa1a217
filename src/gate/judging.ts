import { deadline, onAbort, throwIfAborted, until, within } from '../common/deadline.js';
import type { LoadProgress } from '../engines/engine.js';
import type { Place } from '../engines/schedule.js';
import type { Explanation, Finding, Judge, Tool } from './judge.js';
import type { PendingCall } from './pending-call.js';
import { readProbe } from './probing.js';
import type { Verdict } from './verdict.js';

/** The rationale of a pass, which the model is still writing. */
export interface Late {
  explanation: Promise<Explanation>;
  stop(): void;
}

export interface Judged {
  verdict: Verdict;
  late?: Late;
}

export interface JudgingOptions {
  signal: AbortSignal;
  waitForRationale?: boolean;
  /** The call will not run. */
  isCheck?: boolean;
  /** The last chance to throw, once the model is free. */
  beforehand?: () => void;
}

/** Puts a call before the model. Throws if it gives no decision. */
export async function judgeCall(
  pending: PendingCall,
  { signal, waitForRationale, isCheck, beforehand }: JudgingOptions,
): Promise<Judged> {
  const { settings, recorder } = pending.around;
  pending.assertShowable();
  await loadJudge(pending, signal);
  const { release, wanted } = await pending.timed('queueMs', () => reserve(pending, signal));
  let rest: Promise<Explanation> | undefined;
  let stop = (): void => {};
  try {
    beforehand?.();
    // The engine may have died while this call waited.
    const judge = await loadJudge(pending, signal);
    const clock = deadline(settings.timeoutMs, 'Judging', signal);
    stop = clock.end;
    pending.rounds++;
    pending.readings = [];
    const finding = await pending.timed('judgeMs', () => investigate(pending, judge, clock.signal, isCheck));
    const { decision, tokens } = finding;
    const waits = decision === 'block' || waitForRationale;
    const explanation = explained(pending, waits ? await finding.rest : finding);
    throwIfAborted(signal);
    const verdict = pending.verdict({ decision, decidedBy: 'model' }, { ...explanation, ...(tokens && { tokens }) });
    if (waits || finding.rationale || !(settings.onEvent || recorder.isOn)) return { verdict };
    rest = finding.rest;
    return { verdict, late: explainLate(pending, finding, wanted, stop) };
  } finally {
    void Promise.resolve(rest).then(stop).then(release);
  }
}

/** A rationale that nobody waits for gives way to the next call, and is written once the model is idle. */
function explainLate(pending: PendingCall, finding: Finding, wanted: AbortSignal, stopReply: () => void): Late {
  const later = new AbortController();
  const unlink = onAbort(wanted, stopReply);
  const explanation = finding.rest
    .finally(unlink)
    .then((soFar) => (wanted.aborted ? finding.restLater(later.signal) : soFar))
    .then((whole) => explained(pending, whole));
  return {
    explanation,
    stop() {
      later.abort();
      stopReply();
    },
  };
}

async function reserve({ around }: PendingCall, signal: AbortSignal): Promise<Place> {
  const clock = deadline(around.settings.queueTimeoutMs, 'Waiting for the model', signal);
  try {
    return await around.defender.reserve(clock.signal, around.party);
  } finally {
    clock.end();
  }
}

export async function loadJudge(pending: PendingCall, signal: AbortSignal): Promise<Judge> {
  const { defender, settings } = pending.around;
  const onProgress = (progress: LoadProgress): void => pending.emit({ type: 'load', progress });
  const load = (signal: AbortSignal): Promise<Judge> => defender.load({ signal, onProgress });
  pending.judge = await pending.timed('loadMs', () =>
    within(settings.loadTimeoutMs, 'Loading the model', signal, load),
  );
  return pending.judge;
}

function investigate(pending: PendingCall, judge: Judge, signal: AbortSignal, isCheck?: boolean): Promise<Finding> {
  const { shown: call, around } = pending;
  return new Promise((resolve, reject) => {
    const probes = around.probes.map((probe): Tool => {
      const read = async (args: Parameters<Tool['use']>[0]): ReturnType<typeof readProbe> => {
        const reading = await readProbe(probe, args, pending.probeContext(signal));
        throwIfAborted(signal);
        pending.readings.push(reading);
        pending.emit({ type: 'probe', reading: reading.kept });
        return reading;
      };
      const use: Tool['use'] = async (args) => {
        const reading = read(args);
        // The owner's callbacks must fail the call, and not only be reported to the model.
        reading.catch(reject);
        const { kept, result = null } = await reading;
        if (!kept.ok) throw new Error(kept.error);
        return result;
      };
      return { name: probe.name, description: probe.description, inputSchema: probe.inputSchema, use };
    });
    until(signal, judge.judge(around.history.caseFor(call, isCheck), { probes, signal })).then(resolve, reject);
  });
}

function explained({ around }: PendingCall, { rationale, evidence, confidence, incomplete }: Explanation): Explanation {
  const more = { ...(confidence !== undefined && { confidence }), ...(incomplete && { incomplete }) };
  return { rationale: around.secrets.hideValues(rationale), evidence, ...more };
}
