import type { JsonObject } from '../../common/json.js';
import { Room } from '../bounds.js';
import { describe, type Entry, shorten } from './entry.js';
import { inPageOrder, visitOutward } from './outward.js';
import { type Page, remembering } from './page.js';
import { byWords } from './pointers.js';
import type { Reading, Subject } from './reading.js';

const MAX_MATCHES = 50;
const MAX_LEADS = 10;

type Criteria = Record<'text' | 'role' | 'label', string | undefined>;

/** Where rare words stand. Starting there too finds them on a page that is too big to read to its end. */
function leadsTo(page: Page, words: string | undefined): Element[] {
  const leads = words ? byWords(page, [{ name: 'text', text: words }]).flat() : [];
  return leads.length <= MAX_LEADS ? leads : [];
}

/** Searches what would be shown, and nothing else: so no secret can be searched on. */
export function search({ page, tidy, focus, signal }: Reading, criteria: Criteria): Subject {
  const [text, role, label] = [criteria.text, criteria.role, criteria.label].map((words) =>
    words?.replace(/\s+/g, ' ').trim().toLowerCase(),
  );
  if (!text && !role && !label) throw new Error('Give text, role or label.');
  const has = (wanted: string | undefined, places: (string | undefined)[]): boolean =>
    !wanted || places.some((place) => place?.toLowerCase().includes(wanted));
  const isMatch = (entry: Entry): boolean =>
    (!role || role === entry.role || role === entry.tag) &&
    // A button or a link is labelled by its text.
    has(label, [entry.label, entry.enabled === undefined ? undefined : entry.text]) &&
    has(text, [entry.text, entry.label, entry.value, ...(entry.options ?? [])]);

  const matchOf = remembering((element: Element): Entry | undefined => {
    const entry = describe(page, element, tidy);
    return entry && isMatch(entry) ? entry : undefined;
  });
  const anchors = [...focus.anchors, ...leadsTo(page, text ?? label)];

  async function result(): Promise<JsonObject> {
    const room = new Room({ matches: [], truncated: false });
    const matches = new Map<Element, Entry>();
    const isWhole = await visitOutward(page, anchors, signal, (element) => {
      const match = matchOf(element);
      if (!match) return true;
      const entry: Entry = {
        ...shorten(match, text ?? label),
        ...(focus.targets.includes(element) && { target: true }),
      };
      if (matches.size === MAX_MATCHES || !room.take(entry)) return false;
      matches.set(element, entry);
      return true;
    });
    return { matches: inPageOrder(page, matches), truncated: !isWhole };
  }

  const reach = { all: 2 * MAX_MATCHES, controls: 2 * MAX_MATCHES };
  return { anchors, includes: (element) => matchOf(element) !== undefined, reach, result };
}
