import type { Inspection } from './inspect.js';
import { type AuditHead, type AuditRecord, headOf } from './record.js';
import type { AuditProblem } from './trail.js';

type Placed = AuditHead & { prev: string | null; line: number };

/** `what` continues a sentence that names the record. */
export interface Break {
  problem: AuditProblem;
  seq: number;
  line: number;
  what: string;
}

const at = (seq: number, line: number, problem: AuditProblem, what: string): Break => ({ problem, seq, line, what });

const displaced = (found: Placed, by: Placed): Break =>
  at(found.seq, by.line, 'moved', `was moved: it is on line ${found.line}, and record ${by.seq} is in its place`);

function breakBetween(last: Placed, { seq, prev, line }: Placed): Break | undefined {
  const due = last.seq + 1;
  if (prev === last.hash) return seq === due ? undefined : at(due, line, 'edited', `was renumbered as ${seq}`);
  if (seq < due) return at(seq, line, 'duplicated', 'is there a second time');
  if (seq > due) return at(due, line, 'dropped', `was dropped: record ${seq} follows record ${last.seq}`);
  return at(last.seq, last.line, 'edited', `was edited and hashed again, or record ${seq} was: they do not link`);
}

/** Follows a chain to its first break, and reads on to learn its kind, and where the trail should have started. */
export class Walk {
  records = 0;
  first: Placed | undefined;
  last: Placed | undefined;
  #break: Break | undefined;
  /** The last record that retention accounts for. */
  #pruned: { seq: number; hash: string | null } = { seq: 0, hash: null };
  /** Whether the break may have taken the retention record that explains the start. */
  #mayHideRetention = false;
  /** The record that stood where another was missing. */
  #intruder: Placed | undefined;
  #lowest: Placed | undefined;
  /** How many pieces came before the first intact record. */
  #leading = 0;

  get isBroken(): boolean {
    return this.#break !== undefined;
  }

  step({ state, value }: Inspection, line: number): void {
    if (state !== 'foreign') this.records++;
    if (state !== 'intact' && !this.first) this.#leading++;
    if (state === 'intact') this.#follow(value, line);
    else if (!this.#break) {
      const seq = (this.last?.seq ?? 0) + 1;
      this.#mayHideRetention = state === 'foreign' || value.type === 'retention' || 'dropped' in value;
      this.#break =
        state === 'foreign'
          ? at(seq, line, 'garbled', 'is garbled: the line holds no whole record')
          : at(seq, line, 'edited', 'was edited: it does not match its hash');
    }
  }

  #follow(record: AuditRecord, line: number): void {
    const placed = { ...headOf(record), prev: record.prev, line };
    this.first ??= placed;
    if (!this.#lowest || placed.seq < this.#lowest.seq) this.#lowest = placed;
    if (this.#break) this.#explainGap(this.#break, placed);
    else if (this.last) this.#link(this.last, placed);
    this.last = placed;
    if (record.type === 'retention' && record.dropped?.seq > this.#pruned.seq) {
      this.#pruned = record.dropped;
      this.#mayHideRetention = false;
    }
    // A record that was edited and hashed again shows only at the next one.
    if (!this.#break) this.#mayHideRetention = record.type === 'retention' || 'dropped' in record;
  }

  #link(last: Placed, record: Placed): void {
    this.#break = breakBetween(last, record);
    if (this.#break?.problem !== 'dropped') return;
    this.#intruder = record;
    this.#mayHideRetention = true;
  }

  #explainGap(gap: Break, record: Placed): void {
    const intruder = this.#intruder;
    if (!intruder) return;
    if (gap.problem === 'dropped' && record.seq === gap.seq) this.#break = displaced(record, intruder);
    else if (gap.problem === 'moved' && record.hash === intruder.hash) {
      this.#break = at(record.seq, intruder.line, 'duplicated', `is a copy of line ${record.line}`);
    }
  }

  #breakAtStart(first: Placed): Break | undefined {
    const { seq, prev, line } = first;
    const due = this.#pruned.seq + 1;
    if (prev === this.#pruned.hash)
      return seq === due ? undefined : at(due, line, 'edited', `was renumbered as ${seq}`);
    if (this.#lowest && this.#lowest.seq < seq && this.#lowest.seq <= due) return displaced(this.#lowest, first);
    if (seq === due) return at(due, line, 'edited', 'was edited: it does not link to the start of the trail');
    // Exports that were joined hold more than retention requires.
    if (seq < due) return undefined;
    return at(
      due,
      line,
      'dropped',
      `was dropped: the trail starts at record ${seq}, which no retention record explains`,
    );
  }

  firstBreak(): Break | undefined {
    const [first, later] = [this.first, this.#break];
    if (!first) return later;
    if (later && this.#leading > 0) {
      return { ...later, seq: Math.max(first.seq - this.#leading, Math.min(this.#pruned.seq + 1, first.seq)) };
    }
    const start = this.#breakAtStart(first);
    const isUnexplained = first.seq > 1 && first.prev !== this.#pruned.hash && start?.problem !== 'moved';
    const isOnlyASymptom = isUnexplained && this.#mayHideRetention;
    if (!start || !later || !isOnlyASymptom) return start ?? later;
    return { ...later, what: `${later.what}. No intact retention record explains the start at record ${first.seq}` };
  }
}
