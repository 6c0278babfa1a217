// Where a reply may be cut for a check. Intl.Segmenter would cut a URL at its "?", and cannot wait for more text.
import { head } from '../common/json.js';

/** Text with no sentence end is checked once there is this much of it. */
export const LONGEST_RUN = 400;

/** Ends whatever came before it. */
export const BREAK = '\n\n';

const CLOSERS = String.raw`"'”’」』）)\]*_`;
const ABBREVIATION = String.raw`\b(?:Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e|[A-Z])`;
const LIST_NUMBER = String.raw`(?:^|\n) {0,8}\d{1,3}`;

const SENTENCE_END = new RegExp(
  [
    // Only the space after it tells a full stop from the dot in 3.14 or example.com.
    String.raw`(?:\.(?<!(?:${ABBREVIATION}|${LIST_NUMBER})\.)|[!?])[${CLOSERS}]*\s+`,
    String.raw`[。！？][${CLOSERS}]*(?=[^。！？${CLOSERS}])\s*`,
    // Chinese is also typed with ASCII marks, and has no space after them.
    String.raw`[!?](?=\p{sc=Han})(?<!://\S{0,100})`,
    String.raw`\n\r?\n\s*`,
  ].join('|'),
  'gu',
);

export const isBlank = (text: string): boolean => !/\S/.test(text);

/** The start of `text` that can be checked now: all its whole sentences within `limit` characters. May be empty. */
export function checkable(text: string, limit: number): string {
  const view = text.slice(0, limit);
  if (isBlank(view)) return view;
  let end = 0;
  for (const match of view.matchAll(SENTENCE_END)) end = match.index + match[0].length;
  const longest = Math.min(LONGEST_RUN, limit);
  if (view.length - end < longest) return view.slice(0, end);
  const wordStart = view.lastIndexOf(' ') + 1;
  return head(view, view.length - wordStart < longest / 2 ? wordStart : view.length);
}
