/** What stands in for a secret wherever the model or a record would have shown it. */
export const HIDDEN = '[secret]';

// Only at the end of a name, and never in a path: the judge must still see a `passwordResetUrl`,
// and what is written to `/etc/passwd`.
const PASSWORD = /^[^/\\]*pass(word|wd|phrase|code)s?(confirm(ation)?|again|repeat|hash|input|field)?\d*\]?$/;

/** `API-Key`, `api_key` and `apiKey` are one name. */
const fold = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

/** Tells whether a field holds a password, or is among the `marked` names. */
export function secretNames(marked: readonly string[] = []): (name: string) => boolean {
  const folded = new Set(marked.map(fold));
  return (name) => {
    const plain = fold(name);
    return folded.has(plain) || (plain.length <= 200 && PASSWORD.test(plain));
  };
}
