// Python's `random.Random` for integer seeds: the same numbers in the same order. Copy this file into a port.
// The algorithm is the Mersenne Twister, MT19937.

const SIZE = 624;
const SHIFT = 397;

export class PythonRandom {
  // Storing into a Uint32Array cuts each result to 32 bits, which the algorithm relies on.
  private readonly state = new Uint32Array(SIZE);
  private position = SIZE;

  constructor(seed: number | bigint) {
    this.seed(seed);
  }

  /** Python ignores the seed's sign, and mixes it into the state 32 bits at a time. */
  seed(seed: number | bigint): void {
    const key: number[] = [];
    let rest = seed < 0 ? -BigInt(seed) : BigInt(seed);
    do {
      key.push(Number(rest & 0xffffffffn));
      rest >>= 32n;
    } while (rest > 0n);

    const state = this.state;
    const mixed = (at: number, factor: number) => Math.imul(this.read(at - 1) ^ (this.read(at - 1) >>> 30), factor);
    state[0] = 19650218;
    for (let at = 1; at < SIZE; at++) state[at] = mixed(at, 1812433253) + at;

    let at = 1;
    const store = (word: number) => {
      state[at++] = word;
      if (at === SIZE) {
        state[0] = this.read(SIZE - 1);
        at = 1;
      }
    };
    for (let turn = 0; turn < Math.max(SIZE, key.length); turn++) {
      const part = turn % key.length;
      store((this.read(at) ^ mixed(at, 1664525)) + (key[part] as number) + part);
    }
    for (let turn = 1; turn < SIZE; turn++) store((this.read(at) ^ mixed(at, 1566083941)) - at);
    state[0] = 0x80000000;
    this.position = SIZE;
  }

  random(): number {
    return ((this.word() >>> 5) * 2 ** 26 + (this.word() >>> 6)) / 2 ** 53;
  }

  /** For up to 53 bits, which a number holds exactly. */
  getrandbits(bits: number): number {
    if (bits < 0 || bits > 53) throw new RangeError(`cannot draw ${bits} bits`);
    if (bits === 0) return 0;
    return bits <= 32 ? this.word() >>> (32 - bits) : this.word() + (this.word() >>> (64 - bits)) * 2 ** 32;
  }

  randrange(start: number, stop?: number, step = 1): number {
    if (stop === undefined) return this.below(start);
    return start + step * this.below(Math.ceil((stop - start) / step));
  }

  randint(lowest: number, highest: number): number {
    return this.randrange(lowest, highest + 1);
  }

  uniform(from: number, to: number): number {
    return from + (to - from) * this.random();
  }

  choice<T>(items: ArrayLike<T>): T {
    return items[this.below(items.length)] as T;
  }

  shuffle<T>(items: T[]): void {
    for (let at = items.length - 1; at > 0; at--) {
      const other = this.below(at + 1);
      [items[at], items[other]] = [items[other] as T, items[at] as T];
    }
  }

  /** Python has one method for a short list and another for a long one, and they draw differently. */
  sample<T>(items: ArrayLike<T>, count: number): T[] {
    if (count < 0 || count > items.length) throw new RangeError("the sample is negative or larger than the list");
    const longestShortList = 21 + (count > 5 ? 4 ** Math.ceil(Math.log(count * 3) / Math.log(4)) : 0);
    if (items.length > longestShortList) {
      const chosen = new Set<number>();
      while (chosen.size < count) chosen.add(this.below(items.length));
      return Array.from(chosen, (at) => items[at] as T);
    }
    const pool = Array.from(items);
    return Array.from({ length: count }, (_, taken) => {
      const at = this.below(pool.length - taken);
      const item = pool[at] as T;
      pool[at] = pool[pool.length - taken - 1] as T;
      return item;
    });
  }

  private below(limit: number): number {
    if (!Number.isInteger(limit) || limit <= 0) throw new RangeError("there is nothing to draw from");
    const bits = limit.toString(2).length;
    for (;;) {
      const drawn = this.getrandbits(bits);
      if (drawn < limit) return drawn;
    }
  }

  private read(at: number): number {
    return this.state[at] as number;
  }

  private word(): number {
    const state = this.state;
    if (this.position === SIZE) {
      for (let at = 0; at < SIZE; at++) {
        const joined = (this.read(at) & 0x80000000) | (this.read((at + 1) % SIZE) & 0x7fffffff);
        state[at] = this.read((at + SHIFT) % SIZE) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
      }
      this.position = 0;
    }
    let word = this.read(this.position++);
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  }
}
