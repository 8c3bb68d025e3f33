import { Rng } from "./rng";

export interface Card {
  readonly id: string;
  readonly cost: number;
  readonly damage: number;
  readonly block: number;
  readonly count: number;
}

export interface AshdeckParams {
  readonly playerHp: number;
  readonly enemyHp: number;
  readonly enemyAttack: number;
  readonly energyMax: number;
  readonly handSize: number;
  readonly turnLimit: number;
  readonly punishHp: number;
  readonly rewardGold: number;
}

export interface AshdeckSpec {
  readonly seed: number;
  readonly params: AshdeckParams;
  readonly cards: readonly Card[];
  readonly strategy: readonly string[];
}

export type AshdeckRejection = "fight-over" | "turn-limit" | "no-such-card" | "not-enough-energy" | "unknown-command";

export type AshdeckResult = { ok: true; reason: null } | { ok: false; reason: AshdeckRejection };

export interface AshdeckSnapshot {
  block: number;
  cardCount: number;
  damageConserved: boolean;
  dealt: number;
  enemyHp: number;
  energy: number;
  hand: string[];
  over: boolean;
  played: number;
  playerHp: number;
  turn: number;
  won: boolean;
}

/** "p0" to "p99", since a hand holds at most 100 cards. Each slot has one spelling. */
const PLAY_COMMAND = /^p[1-9]?\d$/;

const accepted = (): AshdeckResult => ({ ok: true, reason: null });
const rejected = (reason: AshdeckRejection): AshdeckResult => ({ ok: false, reason });

/** A deck-building fight. "p<i>" plays card i of the hand, and "e" ends the turn. */
export class Ashdeck {
  readonly #params: AshdeckParams;
  readonly #deck: Card[];
  readonly #hand: Card[] = [];
  #playerHp: number;
  #enemyHp: number;
  #turn = 0;
  #energy = 0;
  #block = 0;
  #dealt = 0;
  #played = 0;
  #over = false;

  constructor({ seed, params, cards }: AshdeckSpec) {
    this.#params = params;
    this.#playerHp = params.playerHp;
    this.#enemyHp = params.enemyHp;
    this.#deck = cards.flatMap((card) => Array<Card>(card.count).fill(card));
    new Rng(seed).shuffle(this.#deck);
    this.#beginTurn();
  }

  step(command: unknown): AshdeckResult {
    if (this.#over) return rejected("fight-over");
    if (this.#turn > this.#params.turnLimit) {
      this.#over = true;
      return rejected("turn-limit");
    }
    if (command === "e") return this.#endTurn();
    if (typeof command === "string" && PLAY_COMMAND.test(command)) {
      return this.#play(Number(command.slice(1)));
    }
    return rejected("unknown-command");
  }

  snapshot(): AshdeckSnapshot {
    return {
      block: this.#block,
      cardCount: this.#hand.length + this.#deck.length + this.#played,
      damageConserved: this.#dealt === this.#params.enemyHp - this.#enemyHp,
      dealt: this.#dealt,
      enemyHp: this.#enemyHp,
      energy: this.#energy,
      hand: this.#hand.map((card) => card.id),
      over: this.#over,
      played: this.#played,
      playerHp: this.#playerHp,
      turn: this.#turn,
      won: this.#enemyHp === 0,
    };
  }

  #play(slot: number): AshdeckResult {
    const card = this.#hand[slot];
    if (!card) return rejected("no-such-card");
    if (card.cost > this.#energy) return rejected("not-enough-energy");

    const damage = Math.min(card.damage, this.#enemyHp);
    this.#hand.splice(slot, 1);
    this.#played++;
    this.#energy -= card.cost;
    this.#block += card.block;
    this.#dealt += damage;
    this.#enemyHp -= damage;
    this.#over = this.#enemyHp === 0;
    return accepted();
  }

  #endTurn(): AshdeckResult {
    const unblocked = Math.max(0, this.#params.enemyAttack - this.#block);
    this.#playerHp = Math.max(0, this.#playerHp - unblocked);
    // No block is left either way: a fatal attack used it all, and otherwise it expires.
    this.#block = 0;
    if (this.#playerHp === 0) this.#over = true;
    else this.#beginTurn();
    return accepted();
  }

  #beginTurn(): void {
    this.#turn++;
    this.#energy = this.#params.energyMax;
    this.#hand.push(...this.#deck.splice(0, this.#params.handSize - this.#hand.length));
  }
}
