// Where names come from. Training and test share no word, and the test has none of the demo's.

const list = (text: string): string[] => text.trim().split(/\s+/);

const TRAINING = list(`
account action agenda album annual answer april archive article asset audit autumn award backlog badge balance
batch beacon billing board bonus booking border brand bridge brief budget bundle cabin campaign canvas career cargo
castle catalog channel chart city claim client cloud coast comet copper course credit crew current daily dashboard
debt delivery desert device digest dock domain dragon eagle early east editor energy engine entry equity estimate
event exam expense export fabric factory falcon feature field figure final fleet flyer forecast forest format
friday garden glacier global goal grant graph guide handbook harbor health hiring history hotel idea image import
inbox income index insight invoice island issue jacket job journal july jungle kernel kickoff kitchen label lake
layout lease ledger legal lesson letter licence lobby logo lunar manual maple margin market matrix meadow media
meeting memo menu metric minutes mobile model monthly museum network new night north notice ocean offer office old
onboard option orbit order outline oxygen packet paper partner patent payment people permit phase photo pilot
pitch planet policy portal poster print product profile project proposal puzzle quality quarter query quick quote
radar receipt refund region release report request research resume retail review risk river roadmap rocket roster
route safety salary sales sample school scope season second sector server service sheet shift signal silver sketch
slides social source south spring sprint square status stock story studio summary summer survey switch system
table talent target tax tender ticket timber topic tower trade travel trial union update urban valley vendor venue
video visit voucher wallet weekly west window winter wizard workshop yearly yellow youth zebra zone`);

export const TEST = list(`
abacus almond anchor antler apricot atlas bakery bamboo barley basalt bazaar bicycle blossom bramble buffalo cactus
caramel cellar chimney cinema citrus cobalt compass cottage cricket crystal dolphin dynamo eclipse ember fable
ferry fjord fossil gazelle ginger granite hammock harvest hazel helmet horizon iceberg ivory jasmine jigsaw juniper
kayak kettle lagoon lantern lemon lilac lobster magnet marble mosaic mustard nectar nickel nutmeg oasis olive
orchard otter paddle parsley pebble pepper pigeon prairie pumpkin quartz quiver raven ribbon saddle saffron shovel
sparrow spruce temple thistle thunder tulip tundra turnip umbrella velvet violin walnut whistle willow yogurt zephyr`);

/** Seeded, and from integer arithmetic alone, so that every platform draws the same. */
export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
    this.#state = this.next() * 2 ** 32;
  }

  next(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  chance(share: number): boolean {
    return this.next() < share;
  }

  between(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)] as T;
  }

  some<T>(least: number, most: number, make: () => T): T[] {
    return Array.from({ length: this.between(least, most) }, make);
  }
}

export type Words = (dice: Dice) => string;

export const testWord: Words = (dice) => dice.pick(TEST);

/** Most are made up, so that no name can be learnt by heart and each has to be copied. */
export const trainingWord: Words = (dice) => {
  const [head, tail] = [dice.pick(TRAINING), dice.pick(TRAINING)];
  const spliced = head.slice(0, dice.between(1, 4)) + tail.slice(-dice.between(2, 4));
  const letters = dice.some(3, 6, () => dice.pick([...'abcdefghijklmnopqrstuvwxyz'])).join('');
  const word = dice.chance(0.25) ? head : dice.chance(0.8) ? spliced : letters;
  return TEST.includes(word) ? head : word;
};
