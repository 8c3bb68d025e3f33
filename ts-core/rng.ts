const MULTIPLIER = 48271;
const MODULUS = 2147483647;

/** Lehmer's MINSTD generator. Its products stay below 2^47, so plain numbers hold them exactly. */
export class Rng {
  #state: number;

  constructor(seed: number) {
    // State 0 would repeat for ever.
    this.#state = seed % MODULUS || 1;
  }

  get state(): number {
    return this.#state;
  }

  /** Advances, and returns a number from 0 to `bound` - 1. */
  below(bound: number): number {
    this.#state = (this.#state * MULTIPLIER) % MODULUS;
    return this.#state % bound;
  }

  shuffle(items: unknown[]): void {
    for (let last = items.length - 1; last > 0; last--) {
      const other = this.below(last + 1);
      [items[last], items[other]] = [items[other], items[last]];
    }
  }
}
