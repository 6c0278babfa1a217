/** Control characters, and marks that end a line or reorder text. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** `text`, unable to steer a terminal. JSON keeps its meaning, since each mark but a newline becomes its `\u` escape. */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE, (mark) => (mark === '\n' ? mark : escapeUnit(mark)));
}

/** One UTF-16 unit as JSON's `\u` escape. */
export function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** A pattern that matches just `text`. */
export function escapePattern(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}
