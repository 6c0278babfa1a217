// JSON and calls, coloured. Every piece goes into the page as text.
import { html, type TemplateResult } from 'lit';

const LINE_LENGTH = 52;
const STRING = /("(?:[^"\\]|\\.)*":?)/;

/** Like `JSON.stringify` with indents, but whatever fits on a line stays on one. */
function layOut(value: unknown, indent = ''): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null';
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const members = Object.entries(value).map(([key, member]) => {
    return (isList ? '' : `${JSON.stringify(key)}: `) + layOut(member, inner);
  });
  const [open, close] = isList ? '[]' : '{}';
  const line = `${open}${members.join(', ')}${close}`;
  if (line.length <= LINE_LENGTH) return line;
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${indent}${close}`;
}

function coloured(text: string): unknown[] {
  return text.split(STRING).map((piece, at) => {
    return at % 2 === 0 ? piece : html`<span class=${piece.endsWith(':') ? 'key' : 'string'}>${piece}</span>`;
  });
}

const oneLine = (value: unknown): string => layOut(value).replace(/(,?)\n */g, (_, comma) => (comma ? ', ' : ''));

export function jsonLine(value: unknown): TemplateResult {
  return html`<code>${coloured(oneLine(value))}</code>`;
}

/** It may scroll, so the keyboard has to reach it. */
export function jsonBlock(value: unknown, label: string): TemplateResult {
  return html`<pre tabindex="0" role="group" aria-label=${label}>${coloured(layOut(value))}</pre>`;
}

export function callLine(name: string, args: unknown): TemplateResult {
  return html`<code class="call-line"><b>${name}</b> <span>${coloured(oneLine(args))}</span></code>`;
}
