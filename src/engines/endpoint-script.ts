// A server cannot be made to write a given text. So it writes as many tokens of its own, and they set the text's pace.

/** Split much as tokenizers first split text, so that a piece is about one token. */
const PIECE = / ?\p{L}{1,11}|\d| ?[^\s\p{L}\d]{1,3}|\s/gu;

export const piecesOf = (script: string): string[] => script.match(PIECE) ?? [];

export const CUT_SHORT = 'The server wrote fewer tokens than the fixed replies have, so the times are too low.';
