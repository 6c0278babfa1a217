// What holds for any OpenAI-compatible server, whichever model it is asked for.

// The server tokenizes, and would read these as control tokens. Untrusted text is inside JSON
// strings, where an escape says the same thing.
const CONTROL_TOKEN =
  /<(?=[|｜]|\w{1,32}\|>|\/?(s|SYS|think|tool_call|tool_response|[be]os|unk|pad|sop|(start|end)_of_\w{1,32})>)|\[(?=\/?(INST|SYSTEM_PROMPT|THINK|gMASK|TOOL_\w{1,32}|AVAILABLE_TOOLS)\])/g;

export const defuse = (text: string): string =>
  text.replace(CONTROL_TOKEN, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`);

/** The header holds seconds or a date. */
export function retryAfter({ headers }: Response): number | undefined {
  const written = headers.get('retry-after') ?? '';
  const ms = /^[\d.]+$/.test(written) ? Number(written) * 1000 : Date.parse(written) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}
