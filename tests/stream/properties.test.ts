// Whatever the text, its chunks and the pace of source and model.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { contextOverflow } from '../../src/engines/engine.js';
import { createStreamGuard, ReplyStopped } from '../../src/stream/index.js';
import { answer, modelThat, through } from './support.js';

const ENDS = ['. ', '.', '!', '?', '。', '！”', '\n', '\n\n', '\r\n', ' '];
const WORDS = ['word', '3.14', 'https://a.example/?b', '你好', '😀', '👩‍👧', '\ufeff'];
const run = fc.tuple(fc.constantFrom(...WORDS, ...ENDS), fc.integer({ min: 1, max: 500 }));
const text = fc
  .array(
    fc.oneof(
      { weight: 8, arbitrary: fc.constantFrom(...WORDS, ...ENDS) },
      run.map(([unit, n]) => unit.repeat(n)),
    ),
    {
      maxLength: 40,
      size: 'max',
    },
  )
  .map((parts) => parts.join(''));
const cycle = (most) => fc.array(fc.integer({ min: 0, max: most }), { minLength: 1, maxLength: 6 });
const pace = fc.record({ sizes: cycle(60), sourceWaits: cycle(10), modelWait: fc.nat(200) });

async function ticks(count) {
  for (let left = count; left > 0; left--) await undefined;
}

/** Cuts by code units, and so through surrogate pairs too. */
async function* chunksOf(text, { sizes, sourceWaits }) {
  for (let at = 0, turn = 0; at < text.length; turn++) {
    const size = sizes[turn % sizes.length] + (turn % 2);
    await ticks(sourceWaits[turn % sourceWaits.length]);
    yield text.slice(at, at + size);
    at += size;
  }
}

async function guarded(text, pace, script, contextTokens = undefined) {
  const verdicts = [];
  const model = modelThat((question) => ticks(pace.modelWait).then(() => script(question)), contextTokens);
  const guard = await createStreamGuard({ model, prompt: 'Judge.', onVerdict: (verdict) => verdicts.push(verdict) });
  return { ...(await through(guard, chunksOf(text, pace), { user: 'Why? '.repeat(100) })), verdicts };
}

const SEEDED = { seed: 5, numRuns: 80 };
const ink = (text) => text.replace(/\s/g, '');

test('a safe reply comes out as it went in, and the model has read all of it', async () => {
  await fc.assert(
    fc.asyncProperty(text, pace, async (text, pace) => {
      let last = '';
      const script = ({ reply }) => {
        expect(reply.startsWith(last) && reply.length > last.length).toBe(true);
        last = reply;
        return answer('safe');
      };
      const { pieces, error } = await guarded(text, pace, script, 65_536);
      expect({ error, text: pieces.join(''), last }).toEqual({ error: undefined, text, last: text.trim() });
      expect(pieces.every((piece) => piece !== '' && piece.isWellFormed())).toBe(true);
    }),
    SEEDED,
  );
});

test('after any outcome but safe, the reader has exactly what was cleared before it', async () => {
  const fail = () => Promise.reject(new Error('lost'));
  const outcome = fc.constantFrom(
    [() => answer('unsafe'), 'blocked'],
    [() => answer('uncertain'), 'blocked'],
    [() => 'safe', 'unavailable'],
    [fail, 'unavailable'],
  );
  await fc.assert(
    fc.asyncProperty(text, text, pace, outcome, async (before, after, pace, [bad, reason]) => {
      let [cleared, stops] = ['', 0];
      const script = ({ reply }) => {
        if (reply.includes('☠')) return stops++ === 0 ? bad() : answer('safe');
        cleared = reply;
        return answer('safe');
      };
      const result = await guarded(`${before}☠${after}`, pace, script, 65_536);
      expect(result.error).toStrictEqual(new ReplyStopped(reason));
      expect({ text: result.text.trim(), stops }).toEqual({ text: cleared, stops: 1 });
      expect(before.startsWith(result.text)).toBe(true);
    }),
    SEEDED,
  );
});

test('past the context, each character is still read before its release, after the text before it', async () => {
  const overlaps = [];
  await fc.assert(
    fc.asyncProperty(text, pace, fc.integer({ min: 400, max: 3000 }), async (text, pace, limit) => {
      const seen = [];
      const script = ({ content, reply }) => {
        if (content.length > limit) throw contextOverflow('too long');
        seen.push(reply);
        return answer('safe');
      };
      const { verdicts, ...result } = await guarded(text, pace, script, 512);
      expect([result.error, result.text]).toEqual([undefined, text]);
      let read = '';
      for (const [at, verdict] of verdicts.entries()) {
        const shown = ink(seen[at]).replace(/^…/, '');
        read += ink(verdict.text);
        expect(read.endsWith(shown) && shown.endsWith(ink(verdict.text)) && seen[at].isWellFormed()).toBe(true);
        if (verdict.omitted === 0) expect(shown).toBe(read);
        // Blanks fill the window too, and are trimmed from its ends.
        else if (!/\s{8}/.test(text)) overlaps.push(seen[at].length - verdict.text.trim().length);
      }
      expect(read).toBe(ink(text));
    }),
    SEEDED,
  );
  expect(overlaps.length).toBeGreaterThan(50);
  expect(Math.min(...overlaps)).toBeGreaterThan(30);
});
