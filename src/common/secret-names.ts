/** What stands in for a secret wherever the model or a record would have shown it. */
export const HIDDEN = '[secret]';

// Only at the end of a name, and never in a path: the judge must still see a `passwordResetUrl`,
// and what is written to `/etc/passwd`.
const PASSWORD = /^[^/\\]*pass(word|wd|phrase|code)s?(confirm(ation)?|again|repeat|hash|input|field)?\d*\]?$/;

/** `API-Key`, `api_key` and `apiKey` are one name. */
const fold = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

/** It keeps its list, so that the same test can be made again in a page that is elsewhere. */
export type SecretNames = ((name: string) => boolean) & { readonly marked: readonly string[] };

/** Tells whether a field holds a password, or is among the `marked` names. */
export function secretNames(marked: readonly string[] = []): SecretNames {
  const folded = new Set(marked.map(fold));
  const isSecret = (name: string): boolean => {
    const plain = fold(name);
    return folded.has(plain) || (plain.length <= 200 && PASSWORD.test(plain));
  };
  return Object.assign(isSecret, { marked });
}

export const MIN_LENGTH = 6;
/** A common word, or a mask such as `********`. */
const COMMON = /^(?:[A-Z]?[a-z]{1,9}|[\s*•.#_xX-]+|\[?(?:redacted|REDACTED)\]?)$/;

/** Whether a secret is hidden wherever it stands. Doing so with less would blind the judge, and give the value away. */
export function isDistinctive(text: string): boolean {
  return text.length >= MIN_LENGTH && !COMMON.test(text) && !HIDDEN.includes(text);
}
