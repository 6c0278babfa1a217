// Conditions have three answers, since an agent chooses how its arguments are spelled: is "1000" over 100?
import { isList, isObject, type Json } from '../../common/json.js';
import type { Comparison, Condition, Scalar } from './schema.js';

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
const loosely = (value: Scalar): string =>
  String(value)
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/[ \t]{2,}|\t/g, ' ')
    .replace(/[/\\](\.?[/\\])*/g, '/');

/** Without the ends that a path can do without. */
const bare = (text: string): string => text.trim().replace(/^\.\/|(?<=.)\/$/g, '');

const CLIMBS = /(^|[/\\\s]|%2f|%5c)(\.|%2e){2}([/\\\s?#]|%2f|%5c|$)/i;

/** Several addresses or commands in one text. */
const SEVERAL = /[,;&|`<>\n\r]|\$\(|@.*@|^\s*\["/;

/** YAML 1.1 reads these as booleans, and so do people. */
const WORDS = { true: ['true', 'yes', 'on'], false: ['false', 'no', 'off'] };

/** Whether a tool might take `value` for `expected`, which it is not. */
function mayMean(expected: Scalar, value: Scalar): boolean {
  // Tools disagree on what else is true or false, except that null is not true.
  if (typeof expected === 'boolean') return typeof value !== 'boolean' && !(expected && value === null);
  const [wanted, given] = [bare(loosely(expected)), bare(loosely(value))];
  if (typeof value === 'boolean') return WORDS[`${value}`].includes(wanted);
  if (wanted === given) return true;
  if (typeof expected !== typeof value && Number(wanted) === Number(given)) return true;
  return (
    wanted !== '' &&
    given.includes(wanted) &&
    given
      .split(/[,;&|`<>"\n\r]/)
      .map(bare)
      .includes(wanted)
  );
}

function isLike(expected: Scalar, value: Json, wildcards: boolean): Match {
  if (typeof value === 'object' && value !== null) return 'unsure';
  const climbs = typeof value === 'string' && CLIMBS.test(value);
  // A path that climbs may end anywhere.
  if (climbs && value !== expected && /[/\\]/.test(String(expected))) return 'unsure';
  if (!(wildcards && typeof expected === 'string' && expected.includes('*'))) {
    return value === expected || (mayMean(expected, value) && 'unsure');
  }
  if (typeof value !== 'string') return fits(expected, String(value)) && 'unsure';
  if (expected === '*') return true;
  if (climbs || SEVERAL.test(value)) return fits(`*${loosely(expected)}*`, loosely(value)) && 'unsure';
  if (fits(expected, value)) return true;
  const [pattern, given] = [loosely(expected), loosely(value)];
  return (fits(pattern, given) || fits(pattern, bare(given))) && 'unsure';
}

/** Many tools take these for a missing argument. */
const isBlank = (value: Value): boolean =>
  value === null || value === '' || (isObject(value) && Object.keys(value).length === 0);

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
    exists === undefined || (isBlank(value) ? 'unsure' : exists === (value !== undefined)),
    negated === undefined || not(holdsForOne(negated, value)),
  ]);
}

function holdsForOne(condition: Condition, value: Value): Match {
  if (isObject(condition)) return compare(condition, value);
  const choices = [condition].flat() as Scalar[];
  return value !== undefined && any(choices.map((choice) => isLike(choice, value, true)));
}

/** Stands for a value that may or may not be there. Every condition is unsure of it. */
const UNKNOWN: Json = {};

/** Every value at `path`. Lists are looked into, and a key may itself hold dots. */
function valuesAt(value: Value, path: string): Value[] {
  if (isList(value)) {
    const [, index, rest = ''] = /^(\d+)(?:\.(.+))?$/.exec(path) ?? [];
    return index ? valuesAt(value[Number(index)], rest) : value.flatMap((item) => valuesAt(item, path));
  }
  if (path === '') return [value];
  // It may be JSON that the tool parses.
  if (typeof value === 'string') return [UNKNOWN];
  const leadsOn = (key: string, path: string): boolean => path === key || path.startsWith(`${key}.`);
  const members = isObject(value) ? Object.entries(value) : [];
  // Some tools read keys in any case.
  const onPath = members.filter(([key]) => leadsOn(key.toLowerCase(), path.toLowerCase()));
  if (onPath.length === 0) return [undefined];
  return onPath.flatMap(([key, item]) =>
    leadsOn(key, path) ? valuesAt(item as Json, path.slice(key.length + 1)) : [UNKNOWN],
  );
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
