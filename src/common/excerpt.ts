import { head } from './json.js';

const omitted = (count: number): string => (count > 0 ? `[… ${count} characters omitted …]` : '');

/** `text` from `start` on, without half of a surrogate pair in front. */
const from = (text: string, start: number): string => text.slice(head(text, start).length);

/** About `length` characters of `text`, with the cuts marked: around `focus` if given, else its two ends. */
export function excerpt(text: string, length: number, focus = -1): string {
  if (text.length <= length + 40) return text;
  if (focus < 0) {
    const start = head(text, Math.ceil(length * 0.7));
    const end = from(text, text.length - Math.floor(length * 0.3));
    return start + omitted(text.length - start.length - end.length) + end;
  }
  const rest = from(text, Math.max(0, focus - Math.floor(length / 3)));
  const middle = head(rest, length);
  return omitted(text.length - rest.length) + middle + omitted(rest.length - middle.length);
}
