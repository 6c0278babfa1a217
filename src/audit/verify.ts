import { sleep } from '../common/deadline.js';
import { SeadError } from '../common/errors.js';
import { type Inspection, inspect, isRelabelled } from './inspect.js';
import { type AuditHead, type AuditRecord, headOf, refuseNewer } from './record.js';
import type { AuditFault, AuditProblem, Verification } from './trail.js';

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

type Placed = AuditHead & { prev: string | null; line: number };

/** The longest that hashing may keep a page from responding. */
const SLICE_MS = 30;

function faultAt(problem: AuditProblem, seq: number, line: number, what: string): AuditFault {
  return { problem, seq, line, message: `Record ${seq} (line ${line}) ${what}.` };
}

/** Follows the chain to its first break, and reads on only to learn what kind of break it is. */
class Walk {
  records = 0;
  first: Placed | undefined;
  last: Placed | undefined;
  /** The last record that retention accounts for. */
  #pruned: AuditHead | undefined;
  #fault: AuditFault | undefined;
  /** Whether the break may have taken the retention record that explains where the trail starts. */
  #mayHideRetention = false;
  /** The record that stood where another was missing. */
  #intruder: Placed | undefined;
  /** The lowest record that turned up later though it belongs before the first. */
  #stray: Placed | undefined;
  /** How many pieces came before the first intact record. */
  #leading = 0;

  get isBroken(): boolean {
    return this.#fault !== undefined;
  }

  step({ state, value }: Inspection, line: number): void {
    if (state !== 'foreign') this.records++;
    if (state === 'intact') {
      this.#follow(value, line);
      return;
    }
    if (!this.first) this.#leading++;
    if (this.#fault) return;
    const seq = (this.last?.seq ?? 0) + 1;
    this.#mayHideRetention = state === 'foreign' || value.type === 'retention' || 'dropped' in value;
    this.#fault =
      state === 'foreign'
        ? faultAt('garbled', seq, line, 'is garbled: the line holds no whole record')
        : faultAt('edited', seq, line, 'was edited: it does not match its hash');
  }

  #follow(record: AuditRecord, line: number): void {
    const placed = { ...headOf(record), prev: record.prev, line };
    this.first ??= placed;
    if (placed.seq < (this.#stray ?? this.first).seq) this.#stray = placed;
    if (this.#fault) this.#explainGap(placed);
    else this.#fault = this.#link(placed);
    this.last = placed;
    if (record.type === 'retention' && record.dropped?.seq > (this.#pruned?.seq ?? 0)) {
      this.#pruned = record.dropped;
      // One that was edited and hashed again shows only at the next record.
      this.#mayHideRetention = false;
    }
    if (!this.#fault) this.#mayHideRetention = record.type === 'retention';
  }

  #link(record: Placed): AuditFault | undefined {
    const { last } = this;
    const { seq, prev, line } = record;
    if (!last) {
      const isFirst = seq === 1;
      return seq >= 1 && isFirst === (prev === null)
        ? undefined
        : faultAt('edited', 1, line, 'was edited: no trail starts so');
    }
    const due = last.seq + 1;
    if (prev === last.hash) return seq === due ? undefined : faultAt('edited', due, line, `was renumbered as ${seq}`);
    if (seq === due) {
      return faultAt(
        'edited',
        last.seq,
        last.line,
        `was edited and hashed again, or record ${seq} was: they do not link`,
      );
    }
    this.#mayHideRetention = seq > due;
    if (seq < due) return faultAt('duplicated', seq, line, 'is there a second time');
    this.#intruder = record;
    return faultAt('dropped', due, line, `was dropped: record ${seq} follows record ${last.seq}`);
  }

  #explainGap({ seq, hash, line }: Placed): void {
    const [gap, intruder] = [this.#fault, this.#intruder];
    if (!gap || !intruder) return;
    if (gap.problem === 'dropped' && seq === gap.seq) {
      this.#fault = faultAt(
        'moved',
        seq,
        gap.line,
        `was moved: it is on line ${line}, and record ${intruder.seq} is in its place`,
      );
    } else if (gap.problem === 'moved' && hash === intruder.hash) {
      this.#fault = faultAt('duplicated', seq, intruder.line, `is a copy of line ${line}`);
    }
  }

  /** Where a trail should start is known only at its end, once every retention record was seen. */
  firstFault(): AuditFault | undefined {
    const [first, fault, stray, pruned] = [this.first, this.#fault, this.#stray, this.#pruned];
    if (!first) return fault;
    const due = (pruned?.seq ?? 0) + 1;
    if (fault && this.#leading > 0) {
      const seq = Math.max(first.seq - this.#leading, Math.min(due, first.seq));
      return { ...fault, seq, message: fault.message.replace(/\d+/, String(seq)) };
    }
    if (fault && fault.line === first.line && first.seq > due && first.prev === (pruned?.hash ?? null)) return fault;
    if (first.seq > due && first.prev === pruned?.hash)
      return faultAt('edited', due, first.line, `was renumbered as ${first.seq}`);
    if (stray && stray.seq <= due) {
      return faultAt(
        'moved',
        stray.seq,
        first.line,
        `was moved: it is on line ${stray.line}, and record ${first.seq} is in its place`,
      );
    }
    if (first.seq < due || (first.seq === due && first.prev === (pruned?.hash ?? null))) return fault;
    if (fault && this.#mayHideRetention) {
      return { ...fault, message: `${fault.message} Nothing else accounts for the start at record ${first.seq}.` };
    }
    return first.seq === due
      ? faultAt('edited', due, first.line, 'was edited: it does not link to the last record that retention took')
      : faultAt(
          'dropped',
          due,
          first.line,
          `was dropped: the trail starts at record ${first.seq}, and no retention record accounts for that`,
        );
  }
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
  const fault = walk.firstFault() ?? (head !== undefined && awaited ? missingHead(head, walk) : undefined);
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
