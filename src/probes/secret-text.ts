// Hides the values of secret fields in plain text, and as little else as it can: whatever is hidden
// here is hidden from the judge, and an agent may have written the text.
import { HIDDEN } from '../common/secret-names.js';

type IsSecret = (field: string) => boolean;

/** A name of up to three words, then `=`, `:`, `=>` or `:=`; or an XML tag. */
const FIELD =
  /(?<![\p{L}\w./-])([\p{L}\w.-]{1,100}(?: [\p{L}\w.-]{1,40}){0,2})[\\"'\]]{0,3}[ \t]{0,40}(?:=>|:=|=(?!=)|:)[ \t]*|<([\w.:-]{1,100})(?: [^<>/]{0,200})?>/gu;
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,200}:)[^\s/]{1,200}@/g;
const QUOTED = /^(\\?"""|'''|\\"|["'])/;
/** Where text that runs begins. */
const COMMAND = /\$\(|`|;\s|\s(?:&&|\|\|?)\s/;
/** That a password is set, or where it comes from, is evidence and no secret. */
const NO_SECRET = /^(?:true|false|null|none|\$\{\w+\}|\$[A-Z_]+|\[\]|\{\}),?$/;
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

/** Where the value lies in `rest`, the text after a name. A setting's value runs to the end of its line. */
function spanOfValue(rest: string, isSetting: boolean, isCode: boolean): [start: number, end: number] {
  const quote = QUOTED.exec(rest)?.[0];
  const start = quote?.length ?? 0;
  let end = rest.length;
  if (quote) end = endOfQuoted(rest, quote, start);
  else if (/^[[{]/.test(rest)) end = endOfBracketed(rest);
  else if (isCode) end = /^[^\s;&|,()`"']+(?=$|[\s;&|,)"'])/.exec(rest)?.[0].length ?? 0;
  else if (!isSetting) end = rest.search(/[\s&"']|$/);
  const command = rest.slice(start, end).search(quote && !isCode ? /^\$\(/ : quote ? /\$\(|`/ : COMMAND);
  return [start, command < 0 || quote === "'" ? end : start + command];
}

function hideInLine(line: string, isSecret: IsSecret, isCode: boolean): { shown: string; opensBlock: boolean } {
  let [shown, copied, opensBlock] = ['', 0, false];
  for (const field of line.matchAll(FIELD)) {
    const [written, name, tag] = field;
    const after = field.index + written.length;
    if (after <= copied || !namesSecret(name ?? tag ?? '', isSecret)) continue;
    const rest = line.slice(after);
    opensBlock = !isCode && OPENS_BLOCK.test(rest);
    if (opensBlock) break;
    const isSetting = field.index <= line.search(/[^\s#;*-]/);
    const [start, end] = tag ? [0, rest.search(/<\/|$/)] : spanOfValue(rest, isSetting, isCode);
    if (start === end || NO_SECRET.test(rest.slice(start, end))) continue;
    shown += line.slice(copied, after + start) + HIDDEN;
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
