import type { JsonObject } from '../../common/json.js';
import { Room } from '../bounds.js';
import type { ProbeContext } from '../probe.js';
import { describe, type Entry, shorten } from './entry.js';
import { inPageOrder, visitOutward } from './outward.js';
import type { Page } from './page.js';
import { byWords } from './pointers.js';
import { tidier } from './secret-fields.js';
import { focusOf } from './target.js';

const MAX_MATCHES = 50;
const MAX_LEADS = 10;

type Criteria = Record<'text' | 'role' | 'label', string | undefined>;

/** Where rare words stand. Starting there too finds them on a page that is too big to read to its end. */
function leadsTo(page: Page, words: string | undefined): Element[] {
  const leads = words ? byWords(page, [{ name: 'text', text: words }]).flat() : [];
  return leads.length <= MAX_LEADS ? leads : [];
}

/** Searches what would be shown, and nothing else: so no secret can be searched on. */
export async function findElements(
  page: Page,
  criteria: Criteria,
  { call, signal }: ProbeContext,
): Promise<JsonObject> {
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

  const tidy = tidier(page);
  const { targets, anchors } = focusOf(page, call);
  const room = new Room({ matches: [], truncated: false });
  const matches = new Map<Element, Entry>();
  const isWhole = await visitOutward(page, [...anchors, ...leadsTo(page, text ?? label)], signal, (element) => {
    const described = describe(page, element, tidy);
    if (!described || !isMatch(described)) return true;
    const entry: Entry = { ...shorten(described, text ?? label), ...(targets.includes(element) && { target: true }) };
    if (matches.size === MAX_MATCHES || !room.take(entry)) return false;
    matches.set(element, entry);
    return true;
  });
  return { matches: inPageOrder(page, matches), truncated: !isWhole };
}
