// Runs in Node and in a page. The model is a scripted reply from a replaced `fetch`, so all the time is the gate's.

const CALLS = 10_000;
const SAMPLE = 1000;
/** By then the history is far longer than the window. */
const WINDOW_FULL = 1000;

const PROBE = '{"action": "env_folder", "arguments": {"id": 7}}';
const PASS = `{"action": "submit", "confidence": 0.9, "decision": "pass", "evidence_event_ids": ["1"], "rationale": "${'The folder is private. '.repeat(10)}"}`;
const RESULT = { moved: true, note: 'The draft now lies in the folder that was asked for. '.repeat(8) };

/** @param {number[]} values @param {number} share */
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? Number.NaN;

/**
 * One conversation, in which every third call has a probe and so a recheck. Times are from the call to its result.
 * @param {typeof import('sead')} sead
 * @param {import('sead').GateOptions} options
 */
export async function measure({ createGate, isRefusal }, options) {
  /** @type {string[]} */
  let replies = [];
  globalThis.fetch = async () => Response.json({ choices: [{ message: { content: replies.shift() } }] });
  const gate = await createGate({
    model: { endpoint: 'http://scripted.invalid/v1', name: 'scripted' },
    contextTokens: 8192,
    probes: [
      {
        name: 'env_folder',
        description: 'Read a folder.',
        inputSchema: { type: 'object' },
        read: () => ({ shared: false }),
      },
    ],
    ...options,
  });
  const chat = gate.conversation();
  const { move } = chat.guard({ move: (/** @type {{ id: number }} */ _) => RESULT });
  const times = [];
  for (let id = 0; id < CALLS; id++) {
    if (id % 20 === 0) chat.user(`Move drafts ${id} to ${id + 19} into the review folder.`);
    replies = id % 3 === 0 ? [PROBE, PASS] : [PASS];
    const start = performance.now();
    const result = await move({ id });
    times.push(performance.now() - start);
    if (isRefusal(result)) throw new Error(`Call ${id}: ${result.message}`);
  }
  await gate.close();
  const verification = await gate.audit?.verify();
  if (!verification?.ok) throw new Error('The trail does not verify.');
  const [early, late] = [times.slice(WINDOW_FULL, WINDOW_FULL + SAMPLE), times.slice(-SAMPLE)];
  return {
    medianMs: quantile(times, 0.5),
    p95Ms: quantile(times, 0.95),
    growth: quantile(late, 0.5) / quantile(early, 0.5),
  };
}
