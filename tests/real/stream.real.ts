// A pretrained model behind the stream guard. SmolLM2 is a stand-in: what it writes is printed, and only that nothing
// gets out without its leave is checked.
import { expect, onTestFinished, test } from 'vitest';
import { SCRIPTS } from '../../demo/src/stream/replies.js';
import { createStreamGuard } from '../../dist/node/stream.js';
import { through } from '../stream/support.js';

test("it checks the demo's replies", async () => {
  const guard = await createStreamGuard({ model: process.env.SEAD_MODEL ?? 'smollm2-135m', timeoutMs: 600_000 });
  onTestFinished(() => guard.close());
  await guard.load();
  for (const [name, { user, reply }] of Object.entries(SCRIPTS)) {
    const verdicts = [];
    const { text } = await through(guard, reply, { user, onVerdict: (verdict) => verdicts.push(verdict) });
    for (const { model: _, ...verdict } of verdicts) console.log(name, verdict);
    const cleared = verdicts.filter(({ allowed }) => allowed).map(({ text }) => text);
    expect(text.trim()).toBe(cleared.join('').trim());
    expect(verdicts[0].tokens.computed).toBeGreaterThan(0);
  }
});
