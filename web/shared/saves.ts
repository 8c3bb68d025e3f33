// A game's save in the browser, which all of its tabs share.

export interface Save {
  moves: unknown[];
  /** Where the moves led, which shows whether a newer version of the game still plays them alike. */
  state: string;
  /** The moves of the games that were begun again, the latest last. */
  earlier: unknown[][];
}

export class SaveSlot {
  readonly #key: string;
  /** The stored text, as this tab last read or wrote it. */
  #known: string | null = null;

  constructor(name: string) {
    this.#key = `saved-game:${name}`;
  }

  /** The save, if it is readable and this tab has not seen it yet. */
  readIfNew(): Save | undefined {
    try {
      const text = localStorage.getItem(this.#key);
      if (text === this.#known) return undefined;
      this.#known = text;
      const { moves, state, earlier = [] } = JSON.parse(text ?? "");
      return [moves, earlier, ...earlier].every(Array.isArray) ? { moves, state, earlier } : undefined;
    } catch {
      return undefined;
    }
  }

  /** Whether it worked: a browser may forbid storage, or have no room. */
  write(save: Save): boolean {
    try {
      const text = JSON.stringify(save);
      localStorage.setItem(this.#key, text);
      this.#known = text;
      return true;
    } catch {
      return false;
    }
  }
}
