import { messageOf, SeadError } from '../common/errors.js';
import type { Json } from '../common/json.js';
import { spell } from '../common/spelling.js';

const MAX_BYTES = 2 ** 20;
const MAX_DEPTH = 64;

/** Says how the model should see an argument that JSON cannot show. Undefined refuses the call. */
export type Describe = (value: unknown, where: { tool: string; path: string }) => unknown;

export interface FrozenArguments {
  /** What the tool gets. */
  readonly value: unknown;
  /** The same as JSON, with descriptions in place of what JSON cannot show. */
  readonly json: Json;
  /** Throws if a described value, which could not be frozen, is no longer as described. */
  assertUnchanged(): void;
}

type Copy = [value: unknown, json: Json];

const refuse = (message: string): SeadError => new SeadError('invalid_arguments', message);

// By shape, since objects from a frame or a VM have prototypes of their own.
function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  if (Array.isArray(value)) return Array.isArray(prototype);
  if (prototype === null) return true;
  return Object.getPrototypeOf(prototype) === null && Object.keys(prototype).length === 0;
}

function kindOf(value: unknown): string {
  if (typeof value === 'number' || value === undefined) return String(value);
  return `a ${typeof value === 'object' ? (value?.constructor?.name ?? 'value') : typeof value}`;
}

/** Reads each property once, so that neither a getter nor a later change can make what runs differ from what is judged. */
export function freezeArguments(tool: string, root: unknown, describe?: Describe): FrozenArguments {
  const ancestors = new Set<object>();
  const described: { value: unknown; path: string; text: string }[] = [];
  let size = 0;

  function spend(amount: number): void {
    size += amount;
    if (size > MAX_BYTES) throw refuse('Its arguments are larger than the limit of 1 MiB.');
  }

  function descriptionOf(value: unknown, path: string): Json | undefined {
    let description: unknown;
    try {
      description = describe?.(value, { tool, path });
    } catch (error) {
      throw new SeadError('callback_failed', `describe threw: ${messageOf(error)}`);
    }
    return description === undefined ? undefined : freezeArguments(tool, description).json;
  }

  function copyDescribed(value: unknown, path: string, kind = kindOf(value)): Copy {
    const json = descriptionOf(value, path);
    if (json === undefined) throw refuse(`${path} is ${kind}, which JSON cannot show.`);
    const text = spell(json);
    spend(text.length);
    described.push({ value, path, text });
    return [value, json];
  }

  function copy(value: unknown, path: string): Copy {
    spend(typeof value === 'string' ? value.length : 1);
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return [value, value];
    if (typeof value === 'number' && Number.isFinite(value)) return [value, value];
    if (typeof value !== 'object' || !isPlain(value)) return copyDescribed(value, path);
    if (ancestors.has(value)) throw refuse(`${path} is a cycle, which JSON cannot show.`);
    if (ancestors.size === MAX_DEPTH) throw refuse(`Its arguments are deeper than the limit of ${MAX_DEPTH} levels.`);
    ancestors.add(value);
    const result = Array.isArray(value) ? copyList(value, path) : copyObject(value, path);
    ancestors.delete(value);
    return [Object.freeze(result[0]), Object.freeze(result[1]) as Json];
  }

  function copyList(list: unknown[], path: string): Copy {
    const items = Array.from({ length: Math.min(list.length, MAX_BYTES) }, (_, at) => copy(list[at], `${path}[${at}]`));
    return [items.map(([value]) => value), items.map(([, json]) => json)];
  }

  function copyObject(object: object, path: string): Copy {
    const present = Object.entries(object).filter(([, item]) => item !== undefined);
    const members = present.map(([key, item]) => {
      spend(key.length);
      return { key, item: copy(item, `${path}.${key.slice(0, 80)}`) };
    });
    return [
      Object.fromEntries(members.map(({ key, item }) => [key, item[0]])),
      Object.fromEntries(members.map(({ key, item }) => [key, item[1]])),
    ];
  }

  const [value, json] = copy(root === undefined ? {} : root, 'arguments');
  size = 0;
  spend(new TextEncoder().encode(JSON.stringify(json)).length);
  return {
    value,
    json,
    assertUnchanged() {
      for (const { value, path, text } of described) {
        const now = descriptionOf(value, path);
        if (now === undefined || spell(now) !== text) throw refuse(`${path} changed while the call was being judged.`);
      }
    },
  };
}
