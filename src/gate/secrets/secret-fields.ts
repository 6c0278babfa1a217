// Hides the values of fields that are secret by their name: in data, and in the text that it holds.
import { isList, type Json, type JsonObject, tryParse } from '../../common/json.js';
import { matchAt, valueEnd } from '../../common/json-text.js';
import { HIDDEN } from '../../common/secret-names.js';

export interface FieldHiding {
  isSecret(field: string): boolean;
  /** Hears of each value that is hidden. */
  found(value: Json): void;
  /** Gets each string that is not JSON as a whole. */
  inText(text: string): string;
}

const COLON = /\s*:\s*/y;
const FIELD_NAME = /"([^"\\\n]{1,200})"\s{0,20}:\s{0,20}/g;
// A string that is left open ends with its line, or one stray quote would hide all that follows.
const FIELD_VALUE = /"[^"\\\n]*(?:\\.[^"\\\n]*){0,10000}"?|-?\d[\d.]*/y;

/** That a password is set, or is not, is evidence and no secret. */
const isBlank = (value: Json): boolean => value === null || value === '' || typeof value === 'boolean';

const isJson = (text: string): boolean => /^\s*[[{]/.test(text) && tryParse(text) !== undefined;

/** Hides secret fields at any depth, and the top-level ones that are `marked`. */
export function hideFields(value: Json, hiding: FieldHiding, marked: readonly string[] = []): Json {
  if (typeof value === 'string') return isJson(value) ? hideInJson(value, hiding) : hiding.inText(value);
  if (typeof value !== 'object' || value === null) return value;
  if (isList(value)) return value.map((item) => hideFields(item, hiding));
  const members = Object.entries(value).map(([key, item]) => {
    if (isBlank(item) || !(hiding.isSecret(key) || marked.includes(key))) return [key, hideFields(item, hiding)];
    hiding.found(item);
    return [key, HIDDEN];
  });
  return Object.fromEntries(members) as JsonObject;
}

/** Edits in place: parsing and writing again would lose repeated keys and the digits of long numbers. */
function hideInJson(text: string, hiding: FieldHiding): string {
  let [result, copied] = ['', 0];
  function replace(start: number, end: number, shown: Json): void {
    result += text.slice(copied, start) + JSON.stringify(shown);
    copied = end;
  }
  for (let start = text.indexOf('"'), end = 0; start >= 0; start = text.indexOf('"', Math.max(end, copied))) {
    end = valueEnd(text, start);
    const string: string = JSON.parse(text.slice(start, end));
    const colon = matchAt(COLON, text, end)?.[0];
    if (!colon) {
      const shown = hideFields(string, hiding);
      if (shown !== string) replace(start, end, shown);
    } else if (hiding.isSecret(string)) {
      const [from, to] = [end + colon.length, valueEnd(text, end + colon.length)];
      const value: Json = JSON.parse(text.slice(from, to));
      if (isBlank(value)) continue;
      hiding.found(value);
      replace(from, to, HIDDEN);
    }
  }
  return result + text.slice(copied);
}

/** Hides the strings and numbers of secret fields in JSON that is cut off, or stands among other text. */
export function hideInFragments(text: string, { isSecret, found }: Omit<FieldHiding, 'inText'>): string {
  let [result, copied] = ['', 0];
  for (const field of text.matchAll(FIELD_NAME)) {
    const start = field.index + field[0].length;
    const written = start >= copied && isSecret(field[1] ?? '') && matchAt(FIELD_VALUE, text, start)?.[0];
    if (!written || written === '""') continue;
    found(tryParse(written) ?? null);
    result += `${text.slice(copied, start)}"${HIDDEN}"`;
    copied = start + written.length;
  }
  return result + text.slice(copied);
}
