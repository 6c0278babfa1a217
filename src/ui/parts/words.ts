export const count = (value: number): string => Math.round(value).toLocaleString('en');

export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export const duration = (ms: number): string => (ms < 1000 ? `${count(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/** An extension's host starts the id of a content script's conversation with its origin. */
export const siteOf = (conversation: string): string | undefined => /^(https?:\/\/\S+) tab /.exec(conversation)?.[1];

/** The tab follows the origin. */
export const tabOf = (conversation: string): string | undefined => /^\S+ (tab -?\d+) /.exec(conversation)?.[1];

/** As on a kitchen timer. */
export function countdown(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}
