/** Control characters, and marks that end a line or reorder text. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** `text`, unable to steer a terminal. JSON keeps its meaning, since each mark but a newline becomes its `\u` escape. */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE, (mark) =>
    mark === '\n' ? mark : `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
