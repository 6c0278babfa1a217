import { toFailure } from '../../common/errors.js';

export const EXIT = { done: 0, refused: 1, misuse: 2, unavailable: 3 } as const;

export function exitCodeFor(error: unknown): number {
  const { code } = toFailure(error);
  return code === 'invalid_options' || code === 'invalid_input' ? EXIT.misuse : EXIT.unavailable;
}
