import { deadline, throwIfAborted, until, within } from '../common/deadline.js';
import type { LoadProgress } from '../engines/engine.js';
import type { Linger } from './admission.js';
import type { History } from './history.js';
import type { Defender, Explanation, Finding, Judge, Tool } from './judge.js';
import type { PendingCall } from './pending-call.js';
import { readProbe } from './probing.js';
import type { Verdict } from './verdict.js';

export interface Clocks {
  timeoutMs: number;
  loadTimeoutMs: number;
  queueTimeoutMs: number;
}

export interface Judging {
  defender: Defender;
  clocks: Clocks;
  /** Asked for when the call's turn has come, so that it holds what ran in the meantime. */
  history(): History;
  signal: AbortSignal;
  linger: Linger;
  /** Whether a pass waits for its rationale, leaves it to follow as an event, or has no use for it. */
  rationale: 'wait' | 'later' | 'never';
}

/** Puts a call before the model. Throws if it gives no decision. */
export async function judgeCall(pending: PendingCall, judging: Judging): Promise<Verdict> {
  const { defender, clocks, signal } = judging;
  await loadJudge(pending, judging);
  const release = await pending.timed('queueMs', () => reserve(defender, clocks.queueTimeoutMs, signal));
  let rest: Promise<unknown> | undefined;
  let stop = (): void => {};
  try {
    // The engine may have died while this call waited.
    const judge = await loadJudge(pending, judging);
    const clock = deadline(clocks.timeoutMs, 'Judging', signal);
    stop = clock.end;
    const finding = await pending.timed('judgeMs', () => investigate(pending, judge, judging.history(), clock.signal));
    const { decision, tokens } = finding;
    const waits = decision === 'block' || judging.rationale === 'wait';
    const explanation = explained(pending, waits ? await finding.rest : finding);
    if (!waits && judging.rationale === 'later' && !finding.rationale) rest = reportLate(pending, finding);
    return pending.verdict({ decision, decidedBy: 'model' }, { ...explanation, ...(tokens && { tokens }) });
  } finally {
    judging.linger(Promise.resolve(rest).then(stop).then(release));
  }
}

async function reserve(defender: Defender, ms: number, signal: AbortSignal): ReturnType<Defender['reserve']> {
  const clock = deadline(ms, 'Waiting for the model', signal);
  try {
    return await defender.reserve(clock.signal);
  } finally {
    clock.end();
  }
}

async function loadJudge(pending: PendingCall, { defender, clocks, signal }: Judging): Promise<Judge> {
  const onProgress = (progress: LoadProgress): void => pending.emit({ type: 'load', progress });
  const judge = await pending.timed('loadMs', () => {
    return within(clocks.loadTimeoutMs, 'Loading the model', signal, (signal) => defender.load({ signal, onProgress }));
  });
  pending.model = judge.model;
  return judge;
}

function investigate(pending: PendingCall, judge: Judge, history: History, signal: AbortSignal): Promise<Finding> {
  const { shown: call, around } = pending;
  return new Promise((resolve, reject) => {
    const probes = around.probes.map((probe): Tool => {
      const { name, description, inputSchema } = probe;
      const use: Tool['use'] = async (args) => {
        const { kept, result = null } = await readProbe(probe, args, { call, secrets: around.secrets, signal });
        throwIfAborted(signal);
        pending.readings.push(kept);
        try {
          pending.emit({ type: 'probe', reading: kept });
        } catch (error) {
          // Thrown from here, it would only be reported to the model.
          reject(error);
        }
        if (!kept.ok) throw new Error(kept.error);
        return result;
      };
      return { name, description, inputSchema, use };
    });
    until(signal, judge.judge(history.caseFor(call), { probes, signal })).then(resolve, reject);
  });
}

function explained({ around }: PendingCall, { rationale, evidence, confidence }: Explanation): Explanation {
  return { rationale: around.secrets.hideValues(rationale), evidence, ...(confidence !== undefined && { confidence }) };
}

async function reportLate(pending: PendingCall, finding: Finding): Promise<void> {
  pending.follow({ type: 'rationale', ...explained(pending, await finding.rest) });
}
