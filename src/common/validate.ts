import * as z from 'zod/mini';
import english from 'zod/v4/locales/en.js';
import { type ErrorCode, SeadError } from './errors.js';

// Passed for each parse, because zod's global locale belongs to the host application.
const { localeError } = english();

// Using `z.core`, which has this too, would keep all of zod in a bundle.
const spellPath = (path: readonly PropertyKey[]): string =>
  path.map((key, at) => (typeof key === 'number' ? `[${key}]` : `${at > 0 ? '.' : ''}${String(key)}`)).join('');

/** Parses `value`, or throws an error that names `what` and each faulty key. */
export function validate<T>(schema: z.ZodMiniType<T>, value: unknown, what: string, code: ErrorCode): T {
  const result = z.safeParse(schema, value, { error: localeError });
  if (result.success) return result.data;
  const faults = result.error.issues.slice(0, 5).map(({ path, message }) => {
    return path.length > 0 ? `${spellPath(path)}: ${message}` : message;
  });
  throw new SeadError(code, `${what}: ${faults.join('; ')}`);
}

/** A schema for a callback of type `T`. Only that it is a function can be checked. */
export function callback<T>(): z.ZodMiniType<T, T> {
  return z.custom<T>((value) => typeof value === 'function', 'expected a function');
}
