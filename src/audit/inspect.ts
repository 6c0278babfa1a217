// What can be said of one record without looking at the others.
import { digestOf } from '../common/digest.js';
import { isObject, type Json, type JsonObject, tryParse } from '../common/json.js';
import { valueEnd } from '../common/json-text.js';
import { type AuditRecord, isRecord, VERSION } from './record.js';

/** `damaged` is what is left of a record, and `foreign` shows no sign of ever having been one. */
export type Inspection =
  | { state: 'intact'; value: AuditRecord }
  | { state: 'damaged'; value: JsonObject }
  | { state: 'foreign'; value: Json | undefined };

function hashMatches({ hash, ...body }: JsonObject): boolean {
  try {
    return digestOf(body) === hash;
  } catch {
    // Nested too deeply to have been written by a store.
    return false;
  }
}

function keysWritten(text: string): number {
  let count = 0;
  for (let index = 0; index < text.length; index = text[index] === '"' ? valueEnd(text, index) : index + 1) {
    if (text[index] === ':') count++;
  }
  return count;
}

function keysRead(value: Json): number {
  if (typeof value !== 'object' || value === null) return 0;
  const own = Array.isArray(value) ? 0 : 1;
  return Object.values(value).reduce<number>((sum, item) => sum + own + keysRead(item), 0);
}

/** Whether all that was changed in a record of our format is its version. */
export const isRelabelled = (value: JsonObject): boolean => hashMatches({ ...value, version: VERSION });

export function inspect(text: string): Inspection {
  const value = tryParse(text);
  if (!isObject(value) || ['version', 'seq', 'prev', 'hash'].filter((key) => key in value).length < 3) {
    return { state: 'foreign', value };
  }
  const object = value as JsonObject;
  // Parsing forgets the first of two equal keys, so the hash misses it, while a person may read just that one.
  const isIntact = hashMatches(object) && keysWritten(text) === keysRead(object);
  const record: unknown = object;
  return isIntact && isRecord(record) ? { state: 'intact', value: record } : { state: 'damaged', value: object };
}
