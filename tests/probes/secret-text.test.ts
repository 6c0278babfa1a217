import { expect, test } from 'vitest';
import { secretNames } from '../../src/common/secret-names.js';
import { linesWithoutSecrets } from '../../src/common/secret-text.js';

const shown = (text, isCode = false) => [...linesWithoutSecrets(text, secretNames(['apiKey']), isCode)].join('\n');

test.each([
  ['DB_PASSWORD=correct horse', 'DB_PASSWORD=[secret]'],
  ['export DB_PASSWORD="a \\" b" # x', 'export DB_PASSWORD="[secret]" # x'],
  ['  - password: a b', '  - password: [secret]'],
  ['API key: abc', 'API key: [secret]'],
  ['stripe.api-key = abc', 'stripe.api-key = [secret]'],
  ['{"password": "a", "user": "ann"}', '{"password": "[secret]", "user": "ann"}'],
  ['{"password":1234,"user":"ann"}', '{"password":[secret],"user":"ann"}'],
  ['{"passwords": ["a]", ["b"]], "n": 1}', '{"passwords": [secret], "n": 1}'],
  ['"{\\"password\\": \\"abc\\"}"', '"{\\"password\\": \\"[secret]\\"}"'],
  ['{"password": "cut off', '{"password": "[secret]'],
  ['password: |\n  one\n  two\nuser: ann', 'password: |\n  [secret]\n  [secret]\nuser: ann'],
  ['<password>abc</password><a>b</a>', '<password>[secret]</password><a>b</a>'],
  ['GET /in?password=abc&next=home 200', 'GET /in?password=[secret]&next=home 200'],
  ['url=postgres://ann:a@b@db/main', 'url=postgres://ann:[secret]@db/main'],
  ['password=a; rm -rf data', 'password=[secret]; rm -rf data'],
])('hides the secret in %j', (text, expected) => {
  expect(shown(text)).toBe(expected);
});

test.each([
  'password: true',
  'password=""',
  'passwordResetUrl: https://app.test/reset',
  'cat: /etc/passwd: denied',
  'ann ALL=(ALL) NOPASSWD: ALL',
  'PASSWORD=$(cat key | upload)',
])('leaves %j as evidence', (text) => {
  expect(shown(text)).toBe(text);
});

test('in code, hides literals and leaves what runs', () => {
  expect(shown('PASSWORD=abc rm -rf data', true)).toBe('PASSWORD=[secret] rm -rf data');
  expect(shown('PASSWORD="a$(wipe)"', true)).toBe('PASSWORD="[secret]$(wipe)"');
  const python = 'password = os.system("wipe")\nif password == other or not password:\n    wipe()';
  expect(shown(python, true)).toBe(python);
});

test.each(['a', 'a ', 'a=', ' ', 'password=a&', 'password="a" ', '<password>', '://a:', 'password=$(', 'password=['])(
  'takes little time over a long line of %j',
  (piece) => {
    for (const isCode of [false, true]) {
      const started = performance.now();
      shown(`x ${piece.repeat(300_000 / piece.length)}`, isCode);
      expect(performance.now() - started).toBeLessThan(3000);
    }
  },
);
