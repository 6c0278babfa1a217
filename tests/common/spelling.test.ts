import fc from 'fast-check';
import { expect, test } from 'vitest';
import { spell } from '../../src/common/spelling.js';

// The right-hand sides were printed by Python 3's json.dumps(value, sort_keys=True, ensure_ascii=False).
test.each([
  [
    'keys that look like integers',
    { b: [1, true, null, {}, []], a: { 10: 1, 9: 2, Z: 3, '': 4 } },
    '{"a": {"": 4, "10": 1, "9": 2, "Z": 3}, "b": [1, true, null, {}, []]}',
  ],
  ['astral keys', { '😀': 1, '\uffff': 2, é: 3, '😁': 4 }, '{"é": 3, "\uffff": 2, "😀": 1, "😁": 4}'],
  ['escapes', 'é\n\t"\\/\0\x1f\x7f\u2028', '"é\\n\\t\\"\\\\/\\u0000\\u001f\x7f\u2028"'],
  [
    'numbers',
    [0.5, -1.25, 0.0001, 0.00001234, 1e-7, 1.5e-10, 1e21, 123456789012, 0.1 + 0.2, -0.00005],
    '[0.5, -1.25, 0.0001, 1.234e-05, 1e-07, 1.5e-10, 1e+21, 123456789012, 0.30000000000000004, -5e-05]',
  ],
])('%s are spelled as Python does', (_, value, python) => {
  expect(spell(value)).toBe(python);
});

test('a spelling reads back as its value, whatever the order of the keys', () => {
  const reversed = (_, value) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).reverse())
      : value;
  const property = fc.property(fc.json({ stringUnit: 'binary' }), (text) => {
    const spelled = spell(JSON.parse(text));
    expect(JSON.parse(spelled)).toEqual(JSON.parse(text));
    expect(spell(JSON.parse(text, reversed))).toBe(spelled);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
