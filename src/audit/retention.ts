import { type AuditHead, type AuditRecord, chain, headOf, parseRecord } from './record.js';

export interface Size {
  records: number;
  bytes: number;
}

/** More than the line of a retention record takes. */
const RETENTION_BYTES = 400;

export const exceeds = (held: Size, limit: Size): boolean => held.records > limit.records || held.bytes > limit.bytes;

/** Works out what a trail that ends in `last` must lose to be a tenth, or `maxRoom`, below its limit. */
export class Pruning {
  readonly left: Size;
  readonly #goal: Size;
  readonly #last: AuditRecord;
  #dropped: AuditHead | undefined;

  constructor(last: AuditRecord, held: Size, limit: Size, maxRoom?: Size) {
    const goal = (unit: keyof Size): number => Math.max(limit[unit] * 0.9, maxRoom ? limit[unit] - maxRoom[unit] : 0);
    this.#goal = { records: goal('records') - 1, bytes: goal('bytes') - RETENTION_BYTES };
    this.#last = last;
    this.left = { ...held };
  }

  /** Whether this line goes. Ask from the oldest on, until one stays. The newest always does. */
  drops(line: string, bytes: number): boolean {
    const record = parseRecord(line);
    if (record && (record.seq >= this.#last.seq || !exceeds(this.left, this.#goal))) return false;
    this.left.bytes -= bytes;
    if (record) {
      this.#dropped = headOf(record);
      this.left.records = this.#last.seq - record.seq;
    }
    return true;
  }

  /** The record that accounts for what went, if anything did. */
  record(): AuditRecord | undefined {
    const { time, shadow } = this.#last;
    const dropped = this.#dropped;
    return dropped && chain(this.#last, { time, type: 'retention', dropped, ...(shadow && { shadow }) });
  }
}
