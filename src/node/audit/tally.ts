import { type CallStatus, type DecisionRecord, statusOf } from '../../audit/calls.js';
import type { AuditRecord } from '../../audit/record.js';

/** Counts calls by status as their records stream by. It keeps only the calls that still lack an outcome. */
export class Tally {
  readonly #open = new Map<string, DecisionRecord>();
  readonly #counts: Record<CallStatus, number> = {
    returned: 0,
    threw: 0,
    not_run: 0,
    may_have_run: 0,
    refused: 0,
    checked: 0,
  };

  add(record: AuditRecord): void {
    if (record.type === 'decision' && record.verdict) {
      const status = statusOf(record);
      if (status === 'may_have_run') this.#open.set(record.id, record);
      else {
        this.#open.delete(record.id);
        this.#counts[status]++;
      }
    } else if (
      record.type === 'outcome' &&
      Object.hasOwn(this.#counts, record.outcome?.status) &&
      this.#open.delete(record.id)
    ) {
      this.#counts[record.outcome.status]++;
    }
  }

  get counts(): Record<CallStatus, number> {
    return { ...this.#counts, may_have_run: this.#open.size };
  }

  get withoutOutcome(): { seq: number; id: string; tool: string }[] {
    return Array.from(this.#open.values(), ({ seq, id, verdict }) => ({ seq, id, tool: verdict.call?.tool }));
  }
}
