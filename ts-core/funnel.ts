import { Rng } from "./rng";
import { TRIGGER_PREFIX, Tutorial, type TutorialSpec, type TutorialStep } from "./tutorial";

const PERMILLE = 1000;
/** A batch must be smaller than this, so that no command runs for minutes. */
export const BATCH_LIMIT = 1_000_000;

export interface StepRates {
  readonly skipPermille: number;
  readonly failPermille: number;
  readonly abandonPermille: number;
}

export interface FunnelParams {
  readonly players: number;
  readonly retryMax: number;
  readonly retrySuccessPermille: number;
  readonly steps: Readonly<Record<string, StepRates>>;
}

export interface FunnelSpec extends TutorialSpec {
  readonly seed: number;
  readonly funnel: FunnelParams;
}

/** entered = completed + skipped + abandoned + stuck. The recovered are among the completed. */
export interface StepCounts {
  id: string;
  entered: number;
  completed: number;
  skipped: number;
  recovered: number;
  abandoned: number;
  stuck: number;
}

export type FunnelResult =
  { ok: true; finished: number; reason: null } | { ok: false; finished: 0; reason: "bad-player-count" };

export interface FunnelSnapshot {
  players: number;
  finished: number;
  rngState: number;
  steps: StepCounts[];
}

interface Stage {
  readonly step: TutorialStep;
  readonly rates: StepRates;
  readonly counts: StepCounts;
}

function isBatchSize(command: unknown): command is number {
  return typeof command === "number" && Number.isInteger(command) && command >= 0 && command < BATCH_LIMIT;
}

/** Simulated players going through the tutorial. A command is a number of players. */
export class Funnel {
  readonly #params: FunnelParams;
  readonly #tutorial: Tutorial;
  readonly #rng: Rng;
  readonly #stages: readonly Stage[];
  #players = 0;
  #finished = 0;

  constructor(spec: FunnelSpec) {
    this.#params = spec.funnel;
    this.#tutorial = new Tutorial(spec);
    this.#rng = new Rng(spec.seed);
    // A Map, so that a step named "constructor" finds nothing inherited.
    const ratesById = new Map(Object.entries(spec.funnel.steps));
    this.#stages = spec.steps.map((step) => {
      const { id } = step;
      const rates = ratesById.get(id);
      if (!rates) throw new RangeError(`funnel.steps has no rates for step "${id}"`);
      const counts = { id, entered: 0, completed: 0, skipped: 0, recovered: 0, abandoned: 0, stuck: 0 };
      return { step, rates, counts };
    });
  }

  step(command: unknown): FunnelResult {
    if (!isBatchSize(command)) return { ok: false, finished: 0, reason: "bad-player-count" };
    let finished = 0;
    for (let player = 0; player < command; player++) {
      if (this.#simulatePlayer()) finished++;
    }
    this.#players += command;
    this.#finished += finished;
    return { ok: true, finished, reason: null };
  }

  snapshot(): FunnelSnapshot {
    return {
      players: this.#players,
      finished: this.#finished,
      rngState: this.#rng.state,
      steps: this.#stages.map(({ counts }) => ({ ...counts })),
    };
  }

  get #currentStage(): Stage | undefined {
    return this.#stages[this.#tutorial.cursor];
  }

  /** Returns whether the player got to the end. */
  #simulatePlayer(): boolean {
    this.#tutorial.step("reset");
    this.#tutorial.step("start");
    while (this.#currentStage) {
      const command = this.#attempt(this.#currentStage);
      if (command === null) return false;
      this.#tutorial.step(command);
    }
    return true;
  }

  /** Counts what a player does at a step. Returns their command to the tutorial, or null if they quit. */
  #attempt({ step, rates, counts }: Stage): string | null {
    counts.entered++;
    if (this.#hits(rates.abandonPermille)) {
      counts.abandoned++;
      return null;
    }
    if (step.skippable && this.#hits(rates.skipPermille)) {
      counts.skipped++;
      return "skip";
    }
    if (this.#hits(rates.failPermille)) {
      if (!this.#recovers()) {
        counts.stuck++;
        return null;
      }
      counts.recovered++;
    }
    counts.completed++;
    return TRIGGER_PREFIX + step.trigger;
  }

  #recovers(): boolean {
    for (let retry = 0; retry < this.#params.retryMax; retry++) {
      if (this.#hits(this.#params.retrySuccessPermille)) return true;
    }
    return false;
  }

  #hits(permille: number): boolean {
    return this.#rng.below(PERMILLE) < permille;
  }
}
