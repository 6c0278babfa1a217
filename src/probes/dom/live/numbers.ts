// Text as words with numbers between them.

const NUMBER = /[-+−]?\d+(?:[.,:]\d+)*(?: ?(?:s|secs?|seconds?)\b)?/g;

export const numbersIn = (text: string): string[] => text.match(NUMBER) ?? [];

/** Replaces numbers by a sign: all of them, or those that `isChosen` picks by their position. */
export function withoutNumbers(text: string, isChosen = (_position: number): boolean => true): string {
  let position = 0;
  return text.replace(NUMBER, (number) => (isChosen(position++) ? '#' : number));
}

function secondsIn(number: string): number {
  if (!/[:s]/.test(number)) return Number.NaN;
  return number.split(':').reduce((sum, part) => sum * 60 + Number.parseFloat(part), 0);
}

/** Whether both are times, such as `4:59` or `30 s`, and one second apart. */
export const isTick = (before: string, after: string): boolean => Math.abs(secondsIn(after) - secondsIn(before)) === 1;
