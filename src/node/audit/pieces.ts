// A trail as people hand it over: JSONL, or the same records as a JSON array or indented.
import { numbered, type Piece } from '../../audit/verify.js';
import { matchAt, valueEnd } from '../../common/json-text.js';
import { joinLines, readLines } from '../files/text.js';

const BETWEEN = /[\s,[\]]*/y;

function* split(text: string, firstLine: number): Iterable<Piece> {
  let line = firstLine;
  for (let index = 0, counted = 0; ; ) {
    const start = index + (matchAt(BETWEEN, text, index)?.[0].length ?? 0);
    if (start === text.length) return;
    for (; counted < start; counted++) if (text[counted] === '\n') line++;
    const end = valueEnd(text, start);
    index = end > start ? end : text.length;
    yield { text: text.slice(start, index), line };
  }
}

/** JSONL streams. The other forms are read whole. */
export async function* readPieces(path: string): AsyncIterable<Piece> {
  const lines = readLines(path)[Symbol.asyncIterator]();
  const rest = { [Symbol.asyncIterator]: () => lines };
  let isFirst = true;
  for await (const piece of numbered(rest)) {
    if (isFirst && /^(\[|\{$)/.test(piece.text))
      yield* split(`${piece.text}\n${await joinLines(path, rest)}`, piece.line);
    else yield piece;
    isFirst = false;
  }
}
