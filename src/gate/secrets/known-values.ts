import { HIDDEN, isDistinctive, MIN_LENGTH } from '../../common/secret-names.js';

const BUCKETS = 4096;

const bucketAt = (text: string, index: number): number =>
  (text.charCodeAt(index) * 961 + text.charCodeAt(index + 2) * 31 + text.charCodeAt(index + MIN_LENGTH - 1)) % BUCKETS;

/** Secret values, found in one pass over a text however many there are: one table of users brings thousands. */
export class KnownValues {
  readonly #values = new Set<string>();
  /** The lengths of the values that start alike, longest first. */
  readonly #lengths = new Array<number[] | undefined>(BUCKETS);

  /** The length of all that it holds. */
  size = 0;

  get isEmpty(): boolean {
    return this.#values.size === 0;
  }

  has(text: string): boolean {
    return this.#values.has(text);
  }

  /** Adds `text` as it is, and as JSON, a form and a URL write it. */
  add(text: string): void {
    if (!isDistinctive(text) || this.has(text)) return;
    const inForm = new URLSearchParams({ '': text }).toString().slice(1);
    const inUrl = encodeURIComponent(new TextDecoder().decode(new TextEncoder().encode(text)));
    for (const form of [text, JSON.stringify(text).slice(1, -1), inForm, inUrl]) {
      const bucket = bucketAt(form, 0);
      if (!this.has(form)) this.size += form.length;
      this.#values.add(form);
      this.#lengths[bucket] = [...new Set(this.#lengths[bucket]).add(form.length)].sort((a, b) => b - a);
    }
  }

  hideIn(text: string): string {
    let [result, copied] = ['', 0];
    for (let index = 0; index <= text.length - MIN_LENGTH; index++) {
      const length = this.#lengths[bucketAt(text, index)]?.find((length) => this.#standsAt(text, index, length));
      if (length === undefined) continue;
      // Values that overlap get one mark.
      if (index >= copied) result += text.slice(copied, index) + HIDDEN;
      copied = Math.max(copied, index + length);
    }
    return result + text.slice(copied);
  }

  #standsAt(text: string, index: number, length: number): boolean {
    const found = text.slice(index, index + length);
    if (!this.has(found)) return false;
    // Digits that happen to stand inside a longer number are not the secret.
    return /\D/.test(found) || !/\d/.test(text.charAt(index - 1) + text.charAt(index + length));
  }
}
