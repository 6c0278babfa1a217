// Hides the values of secret fields in plain text, and as little else as it can: whatever is hidden
// here is hidden from the judge, and an agent may have written the text.
import { HIDDEN } from './secret-names.js';

type IsSecret = (field: string) => boolean;

/** A name of up to three words, then `=`, `:`, `=>` or `:=`; or an XML tag. */
const FIELD =
  /(?<![\p{L}\w./-])([\p{L}\w.-]{1,100}(?: [\p{L}\w.-]{1,40}){0,2})[\\"'\]]{0,3}[ \t]{0,40}(?:=>|:=|=(?!=)|:)[ \t]*|<([\w.:-]{1,100})(?: [^<>/]{0,200})?>/gu;
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,200}:)[^\s/]{1,200}@/g;
const QUOTED = /^(\\?"""|'''|\\"|["'])/;
/** Where a value without quotes ends. A setting's runs to the end of its line, or to what looks like a command. */
const VALUE_END = {
  code: /[\s;&|,()`"']|\$\(|$/,
  json: /[\s,\]}]|$/,
  setting: /\$\(|`|;\s|\s(?:&&|\|\|?)\s|$/,
  inline: /[\s&`"']|;\s|\$\(|$/,
};
/** That a password is set, or where it comes from, is evidence and no secret. */
const NO_SECRET = /^(?:true|false|null|none|\$\{\w+\}|\$[A-Z_]+|\[\]|\{\})?$/;
const OPENS_BLOCK = /^(?:[|>][+-]?\d?|[[{]|"""|''')?\s*$/;

function namesSecret(name: string, isSecret: IsSecret): boolean {
  // What follows this tag in sudoers is the commands that it allows.
  if (name.endsWith('NOPASSWD')) return false;
  const rest = name.search(/[ .:]/);
  return isSecret(name) || (rest >= 0 && namesSecret(name.slice(rest + 1), isSecret));
}

function endOfQuoted(text: string, quote: string, start: number): number {
  let index = start;
  while (index < text.length && !text.startsWith(quote, index)) index += text[index] === '\\' ? 2 : 1;
  return Math.min(index, text.length);
}

function endOfBracketed(text: string): number {
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '"') index = endOfQuoted(text, '"', index + 1);
    else if ('[{'.includes(character)) depth++;
    else if (']}'.includes(character) && --depth === 0) return index + 1;
  }
  return text.length;
}

/** The value at the start of `rest`: where it starts and ends, and where the part that is a literal ends. */
function spanOfValue(rest: string, kind: keyof typeof VALUE_END): { start: number; literal: number; end: number } {
  const quote = QUOTED.exec(rest)?.[0] ?? '';
  if (quote) {
    const end = endOfQuoted(rest, quote, quote.length);
    const runs = kind === 'code' && quote === '"';
    return { start: quote.length, literal: runs ? rest.slice(0, end).search(/\$\(|`|$/) : end, end };
  }
  const end = /^[[{]/.test(rest) ? endOfBracketed(rest) : rest.search(VALUE_END[kind]);
  const isCall = kind === 'code' && rest.slice(0, end + 1).includes('(');
  return { start: 0, literal: isCall ? 0 : end, end };
}

function hideInLine(line: string, isSecret: IsSecret, isCode: boolean): { shown: string; opensBlock: boolean } {
  const margin = line.search(/[^\s#;*-]/);
  let [shown, copied, opensBlock] = ['', 0, false];
  for (const field of line.matchAll(FIELD)) {
    const [written, name, tag] = field;
    const after = field.index + written.length;
    if (after <= copied || !namesSecret(name ?? tag ?? '', isSecret)) continue;
    const rest = line.slice(after);
    opensBlock = !isCode && OPENS_BLOCK.test(rest);
    if (opensBlock) break;
    const kind = isCode ? 'code' : /"\s*:/.test(written) ? 'json' : field.index <= margin ? 'setting' : 'inline';
    const closing = tag ? rest.search(/<\/|$/) : 0;
    const { start, literal, end } = tag ? { start: 0, literal: closing, end: closing } : spanOfValue(rest, kind);
    const value = rest.slice(start, literal);
    shown += line.slice(copied, after + start) + (NO_SECRET.test(value) ? value : HIDDEN) + rest.slice(literal, end);
    copied = after + end;
  }
  return { shown: (shown + line.slice(copied)).replace(URL_PASSWORD, `$1${HIDDEN}@`), opensBlock };
}

/** The lines of `text`, with secret values hidden. In code, only literal values are. */
export function* linesWithoutSecrets(text: string, isSecret: IsSecret, isCode = false): Generator<string> {
  let blockIndent = Infinity;
  for (const line of text.split('\n')) {
    const indent = line.search(/\S/);
    if (indent < 0) {
      yield line;
    } else if (indent > blockIndent || (indent === blockIndent && line.startsWith('- ', indent))) {
      yield line.slice(0, indent) + HIDDEN;
    } else {
      const { shown, opensBlock } = hideInLine(line, isSecret, isCode);
      blockIndent = opensBlock ? indent : Infinity;
      yield shown;
    }
  }
}
