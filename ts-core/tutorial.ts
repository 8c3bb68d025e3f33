export const TRIGGER_PREFIX = "trigger:";

export interface TutorialStep {
  readonly id: string;
  readonly trigger: string;
  readonly skippable: boolean;
  readonly hintMs: number;
}

export interface TutorialSpec {
  readonly steps: readonly TutorialStep[];
}

export type StepStatus = "pending" | "active" | "done" | "skipped";

export type TutorialAction = "start" | "done" | "skip" | "back" | "reset";

export type TutorialRejection =
  | "already-started"
  | "empty-tutorial"
  | "finished"
  | "not-started"
  | "no-previous"
  | "unknown-command"
  | `wrong-event:${string}`
  | `not-skippable:${string}`;

export type TutorialResult = { step: string; status: StepStatus; cursor: number } & (
  | { ok: true; reason: TutorialAction }
  | { ok: false; reason: TutorialRejection }
);

export interface TutorialSnapshot {
  started: boolean;
  cursor: number;
  statuses: StepStatus[];
  log: string[];
  progress: number;
  dump: string;
}

interface TrackedStep extends TutorialStep {
  status: StepStatus;
}

/** An onboarding tutorial, moved by "start", "trigger:<event>", "skip", "back" and "reset". */
export class Tutorial {
  readonly #steps: readonly TrackedStep[];
  #started = false;
  #cursor = 0;
  #log: string[] = [];

  constructor({ steps }: TutorialSpec) {
    this.#steps = steps.map((step) => ({ ...step, status: "pending" }));
  }

  /** The index of the current step, or the number of steps once they are all behind. */
  get cursor(): number {
    return this.#cursor;
  }

  step(command: unknown): TutorialResult {
    if (typeof command === "string" && command.startsWith(TRIGGER_PREFIX)) {
      return this.#trigger(command.slice(TRIGGER_PREFIX.length));
    }
    switch (command) {
      case "start":
        return this.#start();
      case "skip":
        return this.#skip();
      case "back":
        return this.#back();
      case "reset":
        return this.#reset();
      default:
        return this.#reject("unknown-command");
    }
  }

  snapshot(): TutorialSnapshot {
    const statuses = this.#steps.map((step) => step.status);
    const listing = this.#steps.map(({ id, status }) => `${id}=${status}`).join(",");
    return {
      started: this.#started,
      cursor: this.#cursor,
      statuses,
      log: [...this.#log],
      progress: statuses.filter((status) => status === "done" || status === "skipped").length,
      dump: `started=${this.#started} cursor=${this.#cursor} | ${listing}`,
    };
  }

  get #current(): TrackedStep | undefined {
    return this.#steps[this.#cursor];
  }

  #start(): TutorialResult {
    const first = this.#current;
    if (this.#started) return this.#reject("already-started");
    if (!first) return this.#reject("empty-tutorial");
    this.#started = true;
    return this.#accept("start", first, "active");
  }

  #trigger(event: string): TutorialResult {
    const step = this.#current;
    if (!step) return this.#reject("finished");
    if (!this.#started) return this.#reject("not-started");
    if (event !== step.trigger) return this.#reject(`wrong-event:${event}`);
    this.#advance();
    return this.#accept("done", step, "done");
  }

  #skip(): TutorialResult {
    const step = this.#current;
    if (!step) return this.#reject("finished");
    if (!this.#started) return this.#reject("not-started");
    if (!step.skippable) return this.#reject(`not-skippable:${step.id}`);
    this.#advance();
    return this.#accept("skip", step, "skipped");
  }

  #back(): TutorialResult {
    const previous = this.#steps[this.#cursor - 1];
    if (!this.#started) return this.#reject("not-started");
    if (!previous) return this.#reject("no-previous");
    for (const later of this.#steps.slice(this.#cursor)) later.status = "pending";
    this.#cursor--;
    return this.#accept("back", previous, "active");
  }

  #reset(): TutorialResult {
    for (const step of this.#steps) step.status = "pending";
    this.#started = false;
    this.#cursor = 0;
    this.#log = [];
    return { ok: true, step: "", status: "pending", cursor: 0, reason: "reset" };
  }

  #advance(): void {
    this.#cursor++;
    const next = this.#current;
    if (next) next.status = "active";
  }

  #accept(reason: TutorialAction, step: TrackedStep, status: StepStatus): TutorialResult {
    step.status = status;
    this.#log.push(`${reason}:${step.id}`);
    return { ok: true, step: step.id, status, cursor: this.#cursor, reason };
  }

  #reject(reason: TutorialRejection): TutorialResult {
    const active = this.#steps.find((step) => step.status === "active");
    const status = active?.status ?? "pending";
    return { ok: false, step: active?.id ?? "", status, cursor: this.#cursor, reason };
  }
}
