// What the two ends of a file say about the trail in it.

import { type AuditRecord, parseRecord, VERSION } from '../../audit/record.js';
import { tryParse } from '../../common/json.js';
import { firstFilled, linesBackward, linesForward } from './lines.js';

const OPENING = `{"version":${VERSION},"seq":1,"time":"`;

export interface Extent {
  /** The file's size without a last line that a crash, or a write under way, left unfinished. */
  size: number;
  lacksNewline: boolean;
}

export function extentOf(fd: number, size: number): Extent {
  const [rest] = linesBackward(fd, size);
  const text = rest?.text.trim();
  if (!rest || !text) return { size, lacksNewline: false };
  // With no record before it, only its first bytes tell a torn line from somebody else's file.
  const before = firstFilled(linesBackward(fd, rest.start));
  const isOurs = before ? parseRecord(before) : text.startsWith(OPENING) || OPENING.startsWith(text);
  return isOurs && tryParse(text) === undefined
    ? { size: rest.start, lacksNewline: false }
    : { size, lacksNewline: true };
}

/** Undefined for an empty trail. Throws for a file that must not be written to. */
export function endsOf(fd: number, size: number): { first: AuditRecord; last: AuditRecord } | undefined {
  const opening = firstFilled(linesForward(fd, size));
  if (opening === undefined) return undefined;
  const first = parseRecord(opening);
  if (!first) throw new Error('the file does not start with a record in UTF-8 JSONL, so it was left as it is.');
  const last = parseRecord(firstFilled(linesBackward(fd, size)) ?? '');
  if (!last) throw new Error('its last line is no record. Look at it with `sead audit verify`, then move it away.');
  return { first, last };
}
