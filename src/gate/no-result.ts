import { type ErrorCode, SeadError } from '../common/errors.js';

/** Thrown by an `execute` that stands for a tool elsewhere, so that the audit trail does not say that the tool threw. */
export class NoResult extends SeadError {
  constructor(
    readonly status: 'not_run' | 'may_have_run',
    code: ErrorCode,
    message: string,
  ) {
    super(code, message);
  }
}
