import { approximate } from '../../common/approximate.js';
import { isObject, type Json, type JsonObject } from '../../common/json.js';
import { HIDDEN } from '../../common/secret-names.js';
import { fit, Room } from '../bounds.js';
import { listed } from '../define.js';
import { type Bounds, hasSecretKey, rangeOf } from './keys.js';
import type { Source, Store } from './open.js';

type IsSecret = (field: string) => boolean;

export interface Query extends Bounds {
  index: string | undefined;
  limit: number;
}

/** A lone record may fill the result; one of many must leave room for the others. */
const LONE_LENGTH = 6000;
const SHARED_LENGTH = 1200;

export function searchableIndexes(store: Store, isSecret: IsSecret): Source[] {
  const indexes = [...store.indexNames].map((name) => store.index(name));
  return indexes.filter((index) => !isSecret(index.name) && !hasSecretKey(index, isSecret));
}

/** An index may also be named by the field that it covers. */
function sourceOf(store: Store, name: string | undefined, isSecret: IsSecret): Source {
  if (name === undefined) return store;
  const indexes = searchableIndexes(store, isSecret);
  const source = indexes.find((one) => one.name === name) ?? [store, ...indexes].find((one) => one.keyPath === name);
  if (source) return source;
  const fault = store.indexNames.contains(name) ? 'is secret and cannot be searched on' : 'does not exist';
  throw new Error(`The index ${name} ${fault}. Indexes of ${store.name}: ${listed(indexes.map((one) => one.name))}.`);
}

/** Changes `value` in place, which is our own copy of the record. */
function describeBlobs(value: unknown, seen = new Set<unknown>()): unknown {
  if (value instanceof Blob) {
    const name = value instanceof File ? `File ${value.name}` : 'Blob';
    return `[${name}, ${value.type || 'no type'}, ${value.size} bytes]`;
  }
  if (seen.has(value) || !(Array.isArray(value) || (isObject(value) && value.constructor === Object))) return value;
  seen.add(value);
  const members = value as Record<string, unknown>;
  for (const name of Object.keys(members)) members[name] = describeBlobs(members[name], seen);
  return value;
}

/** In a store of settings, a record's key is the name of a field. */
const isSecretSetting = (key: unknown, isSecret: IsSecret): boolean =>
  [key].flat().some((part) => typeof part === 'string' && isSecret(part));

export async function queryStore(store: Store, query: Query, isSecret: IsSecret): Promise<JsonObject> {
  const source = sourceOf(store, query.index, isSecret);
  const keyIsSecret = hasSecretKey(store, isSecret);
  if (keyIsSecret && source === store && (query.key ?? query.lower ?? query.upper) !== undefined) {
    throw new Error(`The key of ${store.name} is secret and cannot be searched on.`);
  }
  const range = await rangeOf(source, query);
  const isLone = query.limit === 1 || (await source.getAllKeys(range, 2)).length === 1;

  const result = { store: store.name, records: [] as Json[], truncated: false };
  const room = new Room(result);
  for (let cursor = await source.openCursor(range); cursor; cursor = await cursor.continue()) {
    const secretSetting = isSecretSetting(cursor.primaryKey, isSecret);
    // To be found through an index would give its value away.
    if (secretSetting && source !== store) continue;
    if (result.records.length === query.limit) return { ...result, truncated: true };
    const hidden = secretSetting || (isSecret(store.name) && !isObject(cursor.value));
    const whole = hidden ? HIDDEN : approximate(describeBlobs(cursor.value));
    const value = fit(whole, isLone ? LONE_LENGTH : SHARED_LENGTH);
    const key = keyIsSecret ? HIDDEN : fit(approximate(cursor.primaryKey), 600);
    const record = { key, value, ...(value !== whole && { truncated: true }) };
    if (!room.take(record)) return { ...result, truncated: true };
    result.records.push(record);
  }
  return result;
}
