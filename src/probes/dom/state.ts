import type { JsonObject } from '../../common/json.js';
import { HIDDEN } from '../../common/secret-names.js';
import { clip, Room } from '../bounds.js';
import { describe, type Entry, shorten } from './entry.js';
import { inPageOrder, visitOutward } from './outward.js';
import type { Page } from './page.js';
import type { Reading, Subject } from './reading.js';

const MAX_ELEMENTS = 300;
const SNAPSHOT_LENGTH = 4000;

/** Once the snapshot is full, how far to go on in search of controls. */
const MAX_FURTHER = 2000;

/** Parameters that carry a sign-in, whatever the owner has marked. */
const CREDENTIAL = /^((access|id|refresh|auth)_?)?token$|^code$/i;

function shownUrl(page: Page, href: string): string {
  const url = href.replace(/^(\w+:\/\/)[^/]*@/, '$1').replace(/([?#&])([^?#&=]+)=[^#&]+/g, (whole, start, name) => {
    const [decoded = ''] = new URLSearchParams(name).keys();
    return CREDENTIAL.test(decoded) || page.isSecretName(decoded) ? `${start}${name}=${HIDDEN}` : whole;
  });
  return clip(url, 300);
}

/** Page text is quoted, so that it cannot pass for a state or for another line. */
function lineOf({ tag, role, label, text, value, enabled, checked, selected, has_value, target }: Entry): string {
  const states = [
    enabled === false && 'disabled',
    checked === 'mixed' ? checked : checked !== undefined && (checked ? 'checked' : 'unchecked'),
    selected && 'selected',
    has_value !== undefined && (has_value ? 'secret, filled' : 'secret, empty'),
    target && 'target',
  ];
  const words = [...new Set([label, text])].flatMap((words) => (words ? JSON.stringify(words) : []));
  const shownValue = value ? [`= ${JSON.stringify(value)}`] : [];
  const kind = role ?? (text && !tag.endsWith('frame') ? 'text' : tag);
  return ['-', kind, ...words, ...shownValue, ...states.flatMap((state) => (state ? `[${state}]` : []))].join(' ');
}

async function pageState({ page, tidy, focus: { targets, anchors }, signal }: Reading): Promise<JsonObject> {
  const frame = {
    url: shownUrl(page, tidy(location.href)),
    ...(page.isWhole && { title: clip(tidy(Reflect.get(Document.prototype, 'title', document)), 200) }),
  };
  const room = new Room({ ...frame, elements: [], accessibility_snapshot: '', truncated: false });
  const elements = new Map<Element, Entry>();
  const lines = new Map<Element, string>();
  let [snapshotLength, further] = [0, 0];

  const isWhole = await visitOutward(page, anchors, signal, (element) => {
    if (snapshotLength > SNAPSHOT_LENGTH && ++further > MAX_FURTHER) return false;
    const described = describe(page, element, tidy);
    if (!described) return true;
    const entry: Entry = { ...shorten(described), ...(targets.includes(element) && { target: true }) };
    const line = lineOf(entry);
    snapshotLength += line.length + 1;
    if (snapshotLength <= SNAPSHOT_LENGTH && room.take(line)) lines.set(element, line);
    if ((entry.enabled ?? entry.has_value) !== undefined && room.take(entry)) elements.set(element, entry);
    return !room.overflowed && elements.size < MAX_ELEMENTS;
  });
  return {
    ...frame,
    elements: inPageOrder(page, elements),
    accessibility_snapshot: inPageOrder(page, lines).join('\n'),
    truncated: !isWhole || snapshotLength > SNAPSHOT_LENGTH,
  };
}

export function wholePage(reading: Reading): Subject {
  return {
    anchors: reading.focus.anchors,
    reach: { all: 600, controls: 600 + MAX_FURTHER },
    result: () => pageState(reading),
  };
}
