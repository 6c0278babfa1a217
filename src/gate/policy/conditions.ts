// Conditions have three answers, since an agent chooses how its arguments are spelled: is "1000" over 100?
import { isList, isObject, type Json } from '../../common/json.js';
import type { Comparison, Condition } from './schema.js';

export type Match = boolean | 'unsure';

/** An argument, or undefined if it is missing. */
type Value = Json | undefined;

export function all(matches: readonly Match[]): Match {
  return matches.includes(false) ? false : matches.includes('unsure') ? 'unsure' : true;
}

const not = (match: Match): Match => (match === 'unsure' ? match : !match);

const any = (matches: readonly Match[]): Match => not(all(matches.map(not)));

/** Whole text against a pattern with `*`, in linear time. */
export function fits(pattern: string, text: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return text === first;
  let index = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, index);
    if (found < 0) return false;
    index = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && index <= text.length - last.length;
}

/** As a tool might well read it. */
const loosely = (value: Json): string => String(value).normalize('NFKC').trim().toLowerCase();

/** Text that a wildcard cannot vouch for: a path that climbs, or several addresses or commands in one. */
const MAY_ESCAPE = /(^|[/\\])(\.|%2e){2}([/\\]|%2f|%5c|$)|[,;&|`\n\r]|\$\(|@.*@/i;

function isLike(expected: Exclude<Comparison['equals'], undefined>, value: Json, wildcards: boolean): Match {
  if (isObject(value)) return 'unsure';
  const pattern = wildcards && typeof expected === 'string' && expected.includes('*');
  if (!pattern) {
    const sameNumber = typeof expected === 'number' && typeof value === 'string' && Number(value) === expected;
    return value === expected || ((sameNumber || loosely(value) === loosely(expected)) && 'unsure');
  }
  if (typeof value !== 'string') return fits(expected, String(value)) && 'unsure';
  if (expected !== '*' && MAY_ESCAPE.test(value)) return mayHide(expected, value) && 'unsure';
  return fits(expected, value) || (fits(loosely(expected), loosely(value)) && 'unsure');
}

/** Whether the pattern fits some part of `value`. */
const mayHide = (pattern: string, value: string): boolean => fits(`*${loosely(pattern)}*`, loosely(value));

function compare({ equals, gt, gte, lt, lte, exists, not: negated }: Comparison, value: Value): Match {
  const bound = (limit: number | undefined, test: (number: number, limit: number) => boolean): Match => {
    if (limit === undefined) return true;
    return typeof value === 'number' ? test(value, limit) : value !== undefined && 'unsure';
  };
  return all([
    equals === undefined || (value !== undefined && isLike(equals, value, false)),
    bound(gt, (number, limit) => number > limit),
    bound(gte, (number, limit) => number >= limit),
    bound(lt, (number, limit) => number < limit),
    bound(lte, (number, limit) => number <= limit),
    exists === undefined || exists === (value !== undefined),
    negated === undefined || not(holdsForOne(negated, value)),
  ]);
}

function holdsForOne(condition: Condition, value: Value): Match {
  if (isObject(condition)) return compare(condition, value);
  const choices = [condition].flat() as Exclude<Comparison['equals'], undefined>[];
  return value !== undefined && any(choices.map((choice) => isLike(choice, value, true)));
}

/** Every value at `path`. Lists are looked into, and a key may itself hold dots. */
function valuesAt(value: Value, path: string): Value[] {
  if (isList(value)) {
    const [, index, rest = ''] = /^(\d+)(?:\.(.+))?$/.exec(path) ?? [];
    return index ? valuesAt(value[Number(index)], rest) : value.flatMap((item) => valuesAt(item, path));
  }
  if (path === '') return [value];
  const members = isObject(value) ? Object.entries(value) : [];
  const onPath = members.filter(([key]) => path === key || path.startsWith(`${key}.`));
  return onPath.length > 0
    ? onPath.flatMap(([key, item]) => valuesAt(item as Json, path.slice(key.length + 1)))
    : [undefined];
}

/** Unsure if it holds for some items of a list and not for others. */
export function holds(condition: Condition, args: Json, path: string): Match {
  // Arguments that are not an object, such as JSON still in its text, may hold anything.
  if (typeof args !== 'object') return 'unsure';
  const values = valuesAt(args, path);
  const [first = false, ...others] = new Set(
    (values.length > 0 ? values : [undefined]).map((value) => holdsForOne(condition, value)),
  );
  return others.length > 0 ? 'unsure' : first;
}
