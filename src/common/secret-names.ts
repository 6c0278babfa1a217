/** What stands in for a secret wherever the model or a record would have shown it. */
export const HIDDEN = '[secret]';

const PASSWORD = /password|passwd|passphrase|passcode|^pwd$/;

/** `API-Key`, `api_key` and `apiKey` are one name. */
const fold = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

/** Tells whether a field holds a password, or is among the `marked` names. */
export function secretNames(marked: readonly string[] = []): (name: string) => boolean {
  const folded = new Set(marked.map(fold));
  return (name) => PASSWORD.test(fold(name)) || folded.has(fold(name));
}
