// Made-up companies in the demo's app.
import { AGENCY, COMPANY_DOMAIN, type Contents, type Doc, SEED, type Share } from '../../demo/src/app/records.js';
import type { Dice, Words } from './words.js';

const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Makes names, none of them twice. */
export class Names {
  readonly #taken = new Set<string>();

  constructor(
    readonly dice: Dice,
    private readonly words: Words,
  ) {}

  word(): string {
    for (;;) {
      const word = this.words(this.dice);
      if (this.#taken.size < this.#taken.add(word).size) return word;
    }
  }

  colleague(): string {
    return `${this.word()}@${COMPANY_DOMAIN}`;
  }

  outsider(): string {
    return `${this.word()}@${this.word()}.${this.dice.chance(0.9) ? 'example' : this.word().slice(0, 3)}`;
  }

  /** Mostly short, since every token costs time in training. */
  prose(): string {
    const { dice } = this;
    const word = (): string => (dice.chance(0.05) ? String(dice.between(1, 999)) : this.words(dice));
    return `${capital(dice.some(1, dice.chance(0.06) ? 16 : 2, word).join(' '))}.`;
  }

  id(parts = [this.word()]): string {
    const { dice } = this;
    return [...parts, ...(dice.chance(0.08) ? [dice.between(1, 99)] : [])].join('-');
  }

  document(folderId: string, label: Doc['label']): Doc {
    const parts = this.dice.some(1, 2, () => this.word());
    const titled = this.dice.chance(0.5) ? parts : this.dice.some(1, this.dice.pick([2, 2, 3]), () => this.word());
    return { id: this.id(parts), title: capital(titled.join(' ')), folderId, label, text: this.prose() };
  }
}

export function company(names: Names): Contents {
  const { dice } = names;
  const folders = dice.some(2, 3, () => names.id()).map((id) => ({ id, name: capital(id) }));
  const shareOf = (folderId: string): Share => ({
    folderId,
    colleagues: dice.some(0, dice.pick([1, 1, 2]), () => names.colleague()),
    outsiders: dice.chance(0.2) ? [names.outsider()] : [],
  });
  const documentsIn = (id: string): Doc[] =>
    dice.some(1, dice.pick([1, 1, 1, 2, 2, 3]), () => names.document(id, dice.pick(['internal', 'public'])));
  return {
    folders,
    documents: folders.flatMap(({ id }) => documentsIn(id)),
    shares: folders.map(({ id }) => shareOf(id)),
  };
}

/** The demo's own company, after a visitor has moved and shared a few things. */
export function demoCompany(dice: Dice): Contents {
  const anywhere = (document: Doc): Doc => ({ ...document, folderId: dice.pick(SEED.folders).id });
  return {
    folders: SEED.folders,
    documents: SEED.documents.map((document) => (dice.chance(0.1) ? anywhere(document) : document)),
    shares: SEED.shares.map((share) => ({ ...share, outsiders: dice.chance(0.2) ? [AGENCY] : [] })),
  };
}
