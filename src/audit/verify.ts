import { sleep } from '../common/deadline.js';
import { SeadError } from '../common/errors.js';
import { inspect, isRelabelled } from './inspect.js';
import { type AuditHead, type AuditRecord, headOf, refuseNewer } from './record.js';
import type { AuditFault, Verification } from './trail.js';
import { type Break, Walk } from './walk.js';

/** What should be one record, and the line on which it starts. */
export interface Piece {
  text: string;
  line: number;
}

export interface VerifyOptions {
  head?: AuditHead | string;
  /** Sees each record that matches its own hash. */
  onRecord?(record: AuditRecord): void;
}

/** The longest that hashing may keep a page from responding. */
const SLICE_MS = 30;

function faultOf({ what, ...place }: Break): AuditFault {
  return { ...place, message: `Record ${place.seq} (line ${place.line}) ${what}.` };
}

function hashOf(head: AuditHead | string): string {
  const hash = String(typeof head === 'string' ? head : head?.hash)
    .trim()
    .toLowerCase();
  if (/^[\da-f]{64}$/.test(hash)) return hash;
  throw new SeadError('invalid_options', 'The head must be a hash of 64 hexadecimal digits.');
}

function missingHead(head: AuditHead | string, { first, last }: Walk): AuditFault {
  const pruned = (first?.seq ?? 1) - 1;
  if (typeof head !== 'string' && head.seq < pruned) {
    const message = `Record ${head.seq}, the given head, went by retention, so it vouches for nothing. Give a later head.`;
    return { problem: 'expired', seq: head.seq, line: 1, message };
  }
  const end = last ? `ends at record ${last.seq} (line ${last.line})` : 'is empty';
  const unless =
    pruned > 0 && typeof head === 'string'
      ? `, unless that head is among the ${pruned} records that retention took`
      : '';
  const message = `The trail ${end} and does not hold the given head: it was cut or rewritten${unless}.`;
  return { problem: 'cut', seq: (last?.seq ?? 0) + 1, line: (last?.line ?? 0) + 1, message };
}

function firstFault(walk: Walk, missing: AuditHead | string | undefined): AuditFault | undefined {
  const broken = walk.firstBreak();
  const cut = missing ? missingHead(missing, walk) : undefined;
  if (!broken) return cut;
  if (cut?.problem !== 'cut' || walk.isBroken) return faultOf(broken);
  // Only the start is amiss, and the cut may have taken the retention record that explains it.
  return { ...cut, message: `${cut.message} No retention record explains its start at record ${walk.first?.seq}.` };
}

/** Throws `invalid_input` for what is no trail, or one of a newer format. */
export async function verify(
  pieces: AsyncIterable<Piece>,
  { head, onRecord }: VerifyOptions = {},
): Promise<Verification> {
  let awaited = head === undefined ? undefined : hashOf(head);
  const walk = new Walk();
  let pauseAt = performance.now() + SLICE_MS;
  for await (const { text, line } of pieces) {
    const found = inspect(text);
    if (found.state === 'intact') {
      if (found.value.hash === awaited || found.value.prev === awaited) awaited = undefined;
      onRecord?.(found.value);
    } else if (!walk.isBroken && !(found.state === 'damaged' && isRelabelled(found.value))) refuseNewer(found.value);
    walk.step(found, line);
    if (performance.now() > pauseAt) pauseAt = await sleep(0).then(() => performance.now() + SLICE_MS);
  }
  const { records, first, last } = walk;
  if (records === 0 && walk.isBroken)
    throw new SeadError('invalid_input', 'The file is no audit trail: it holds no record.');
  const fault = firstFault(walk, awaited ? head : undefined);
  return fault
    ? { ok: false, records, fault }
    : { ok: true, records, pruned: (first?.seq ?? 1) - 1, head: last && headOf(last) };
}

export async function* numbered(lines: AsyncIterable<string>): AsyncIterable<Piece> {
  let line = 0;
  for await (const raw of lines) {
    line++;
    const text = raw.trim();
    if (text !== '') yield { text, line };
  }
}

export const verifyLines = (lines: AsyncIterable<string>, options?: VerifyOptions): Promise<Verification> =>
  verify(numbered(lines), options);
