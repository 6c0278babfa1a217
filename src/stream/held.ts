import { BREAK } from './sentences.js';

/** How the parts of a stream carry a reply. */
export interface Codec<Part> {
  /** Its text, if it has any to check. Else whether it ends the text before it, only keeps its place, or is dropped. */
  read(part: Part): { text: string } | 'break' | 'keep' | 'drop';
  withText(part: Part, text: string): Part;
  /** What to send for parts that were cleared together. */
  pack(parts: Part[]): Part[];
}

/** Parts that wait for a check, in order, and their text as the model is to read it. */
export class Held<Part> {
  text = '';
  /** Each stands for the next `length` characters of `text`. */
  readonly #items: { length: number; part?: Part }[] = [];
  #textless = 0;

  constructor(private readonly codec: Codec<Part>) {}

  /** In characters. A part without text counts as one. */
  get size(): number {
    return this.text.length + this.#textless;
  }

  add(part: Part): void {
    const reading = this.codec.read(part);
    if (reading === 'drop') return;
    if (reading === 'break') this.break();
    const text = typeof reading === 'string' ? '' : reading.text;
    if (!text) this.#textless++;
    this.#items.push({ length: text.length, part });
    this.text += text;
  }

  /** Ends the sentence for the model. The reader gets nothing for it. */
  break(): void {
    this.#items.push({ length: BREAK.length });
    this.text += BREAK;
  }

  /** Gives up the first `length` characters, and every part that waited only for them. */
  take(length: number): Part[] {
    const parts: Part[] = [];
    let at = 0;
    let whole = 0;
    for (const item of this.#items) {
      const { part } = item;
      const taken = Math.min(item.length, length - at);
      if (item.length === 0) this.#textless--;
      if (part !== undefined && item.length === 0) parts.push(part);
      if (part !== undefined && taken > 0) parts.push(this.codec.withText(part, this.text.slice(at, at + taken)));
      at += taken;
      item.length -= taken;
      if (item.length > 0) break;
      whole++;
    }
    this.#items.splice(0, whole);
    this.text = this.text.slice(length);
    return this.codec.pack(parts);
  }
}
