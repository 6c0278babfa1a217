// Guesses how a reply goes on, so that one run can check many tokens. A wrong guess costs only time.

const REPLIES_KEPT = 24;
/** Stands before each reply, so that its start can be matched like any other stretch. */
const START = -1;
const LONGEST_MATCH = 8;
/** A right token saves a run, and a run costs about as much as five more tokens in one. */
const LEAST_ODDS = 0.2;
/** How often text goes on as it did elsewhere, by how many tokens before it match. */
const ODDS_BY_MATCH = [0, 0.15, 0.45, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95];

interface Place {
  text: readonly number[];
  at: number;
}

/** The places that follow the longest match of the end of `reply`. A match back to the start counts as longest. */
function bestMatches(texts: readonly (readonly number[])[], reply: readonly number[]): [Place[], number] {
  let places: Place[] = [];
  let best = 1;
  for (const text of texts) {
    for (let at = 1; at < text.length; at++) {
      let length = 0;
      while (length < Math.min(LONGEST_MATCH, reply.length) && text[at - 1 - length] === reply.at(-1 - length))
        length++;
      if (length === reply.length) length = LONGEST_MATCH;
      if (length > best) [places, best] = [[], length];
      if (length === best) places.push({ text, at });
    }
  }
  return [places, best];
}

/** Drafts from the model's earlier replies, which hold the JSON's fixed parts, and from the prompt, which it quotes. */
export class Drafter {
  /** Newest first, and ties go to the first. */
  readonly #replies: number[][] = [];

  learn(reply: readonly number[]): void {
    this.#replies.unshift([START, ...reply]);
    this.#replies.splice(REPLIES_KEPT);
  }

  /** At most `most` tokens that may follow `reply`. */
  draft(prompt: readonly number[], likely: readonly number[], reply: readonly number[], most: number): number[] {
    let [places, matched] = bestMatches([[START, ...likely], ...this.#replies, prompt], [START, ...reply]);
    const draft: number[] = [];
    for (let odds = 1; draft.length < most; matched++) {
      places = places.filter(({ text, at }) => at < text.length);
      const votes = new Map<number, Place[]>();
      for (const { text, at } of places) {
        const token = text[at] as number;
        if (!votes.get(token)?.push({ text, at: at + 1 })) votes.set(token, [{ text, at: at + 1 }]);
      }
      const [winner] = [...votes].sort(([, a], [, b]) => b.length - a.length);
      if (!winner) break;
      // Where several places agree, it is the protocol, and no chance.
      const trust = winner[1].length > 2 ? 1 : (ODDS_BY_MATCH[Math.min(matched, LONGEST_MATCH)] as number);
      odds *= (trust * winner[1].length) / places.length;
      if (odds < LEAST_ODDS) break;
      draft.push(winner[0]);
      places = winner[1];
    }
    return draft;
  }
}
