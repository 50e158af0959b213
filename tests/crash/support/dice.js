import { createHash } from 'node:crypto';

// Chance that a seed repeats.
export class Dice {
  #seed;
  #throws = 0;

  constructor(seed) {
    this.#seed = seed;
  }

  below(limit) {
    const hash = createHash('md5').update(`${this.#seed} ${this.#throws++}`).digest();
    return hash.readUInt32BE() % Math.max(1, limit);
  }

  oneIn(count) {
    return this.below(count) === 0;
  }

  oneOf(choices) {
    return choices[this.below(choices.length)];
  }

  // Goes through all the choices before it repeats one.
  deal(choices, count) {
    let deck = [];
    return Array.from({ length: count }, () => {
      if (deck.length === 0) deck = [...choices];
      return deck.splice(this.below(deck.length), 1)[0];
    });
  }
}
