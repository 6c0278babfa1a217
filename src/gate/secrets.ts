import { SeadError } from '../common/errors.js';
import { isList, type Json, type JsonObject, tryParse } from '../common/json.js';
import { HIDDEN } from '../common/secret-names.js';

/** `"name": ` in JSON text, and the string or number after it. */
const FIELD_NAME = /"([^"\\\n]{1,200})"\s{0,20}:\s{0,20}/g;
const FIELD_VALUE = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.]*/y;

// Hiding a common word wherever it stands would blind the judge, and give the word away.
const isDistinctive = (value: string): boolean => value.length >= 6 && !/^[A-Z]?[a-z]{1,9}$/.test(value);

/** That a password is set, or is not, is evidence and no secret. */
const isBlank = (value: Json): boolean => value === null || value === '' || typeof value === 'boolean';

/** Hides secret fields by name, and remembers their values so as to hide those wherever else they turn up. */
export class Secrets {
  readonly #values = new Set<string>();
  #longestFirst: string[] | undefined;

  constructor(readonly isSecret: (field: string) => boolean) {}

  remember(value: Json): void {
    if (typeof value !== 'string' && typeof value !== 'number') return;
    const text = String(value);
    if (text === HIDDEN || !isDistinctive(text) || this.#values.has(text)) return;
    const inForm = new URLSearchParams({ '': text }).toString().slice(1);
    const inUrl = encodeURIComponent(new TextDecoder().decode(new TextEncoder().encode(text)));
    for (const form of [text, JSON.stringify(text).slice(1, -1), inForm, inUrl]) this.#values.add(form);
    this.#longestFirst = undefined;
  }

  /** Hides secret fields at any depth, also in JSON that a string holds. */
  hideFields(value: Json): Json {
    return this.#hideFields(value, (text) => this.#hideFieldsInText(text));
  }

  /** Hides every remembered value. */
  hideValues<T extends Json>(value: T): T {
    return this.#values.size === 0 ? value : (this.#hideValues(value) as T);
  }

  hide(value: Json): Json {
    return this.hideValues(this.hideFields(value));
  }

  /** A call's arguments with their secret fields hidden. `marked` names top-level ones that are secret in this call. */
  hideArguments(args: Json, marked: readonly string[] = []): Json {
    // In a command, what looks like a field's value may be code; only whole JSON is known to be data.
    const inText = (text: string): string =>
      /^\s*[[{]/.test(text) && tryParse(text) !== undefined ? this.#hideFieldsInText(text) : text;
    return this.#hideFields(args, inText, marked);
  }

  /**
   * Refuses arguments that still hold a secret. Showing it would leak it, and hiding it would let an
   * agent hide anything from the judge by first using it as a password.
   */
  assertNoneIn(args: Json): void {
    if (this.#values.size > 0 && JSON.stringify(this.hideValues(args)) !== JSON.stringify(args)) {
      throw new SeadError('secret_in_arguments', 'An argument that is not marked secret holds a known secret.');
    }
  }

  #hideFields(value: Json, inText: (text: string) => string, marked: readonly string[] = []): Json {
    if (typeof value === 'string') return inText(value);
    if (typeof value !== 'object' || value === null) return value;
    if (isList(value)) return value.map((item) => this.#hideFields(item, inText));
    const members = Object.entries(value).map(([key, item]) => {
      if (isBlank(item) || !(this.isSecret(key) || marked.includes(key))) return [key, this.#hideFields(item, inText)];
      this.#rememberAll(item);
      return [key, HIDDEN];
    });
    return Object.fromEntries(members) as JsonObject;
  }

  #rememberAll(value: Json): void {
    if (typeof value !== 'object' || value === null) this.remember(value);
    else for (const item of Object.values(value)) this.#rememberAll(item);
  }

  /** Edits in place, so that the rest of the text stays as it was written. */
  #hideFieldsInText(text: string): string {
    let result = '';
    let copied = 0;
    for (const field of text.matchAll(FIELD_NAME)) {
      const start = field.index + field[0].length;
      if (start < copied || !this.isSecret(field[1] ?? '')) continue;
      FIELD_VALUE.lastIndex = start;
      const written = FIELD_VALUE.exec(text)?.[0];
      if (!written || written === '""') continue;
      this.remember(tryParse(written) ?? null);
      result += `${text.slice(copied, start)}"${HIDDEN}"`;
      copied = start + written.length;
    }
    return result + text.slice(copied);
  }

  #hideValues(value: Json): Json {
    if (typeof value === 'string') return this.#hideValuesInText(value);
    if (typeof value === 'number') return this.#values.has(String(value)) ? HIDDEN : value;
    if (typeof value !== 'object' || value === null) return value;
    if (isList(value)) return value.map((item) => this.#hideValues(item));
    const members = Object.entries(value).map(([key, item]) => [this.#hideValuesInText(key), this.#hideValues(item)]);
    return Object.fromEntries(members) as JsonObject;
  }

  #hideValuesInText(text: string): string {
    this.#longestFirst ??= [...this.#values].sort((a, b) => b.length - a.length);
    return this.#longestFirst.reduce((hidden, secret) => hidden.replaceAll(secret, HIDDEN), text);
  }
}
