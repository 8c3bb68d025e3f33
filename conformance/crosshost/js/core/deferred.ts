// What a port leaves for later: promises that nobody awaits, and timers. In real use they run before the next call,
// so they must run before the next step too, and an error in them would end a plain Node program.
// Within a case, timers go by the case's clock, which moves when the case waits or a step sleeps.

import { clock } from "./clock";

export interface Uncaught {
  error: unknown;
}

/** What differs between Node and a browser. */
export interface EventLoop {
  /** Passes uncaught errors and unhandled rejections on. */
  listen(report: (error: unknown) => void): void;
  /** Ends once the loop has nothing left to do but timers. */
  idle(): Promise<unknown>;
  /** Ends once all unhandled rejections so far have been passed on. */
  rejectionsReported(): Promise<unknown>;
}

interface Timer {
  run(): void;
  delay: number;
  /** By `clock.elapsed`. */
  due: number;
  repeats: boolean;
}

/** A timer this short counts as part of its step. A longer one, such as an expiry, runs when due, or after the case. */
const BRIEF_MILLISECONDS = 100;
/** A timer may set the next one for ever. */
const MAX_ROUNDS = 20;
/** In one wait, timers run this often. Any that are still due then run in the next. */
const MAX_RUNS_IN_A_WAIT = 5000;
const NEVER_MILLISECONDS = 2 ** 31 - 1;

const { setTimeout, setInterval, clearTimeout } = globalThis;

export class Deferred {
  readonly #loop: EventLoop;
  readonly #timers = new Map<number, Timer>();
  #uncaught: Uncaught | undefined;
  #onNewTimer = () => {};
  #isInCase = false;

  constructor(loop: EventLoop) {
    this.#loop = loop;
    loop.listen((error) => {
      this.#uncaught ??= { error };
    });
    const clear = (id: number) => {
      this.#timers.delete(Number(id));
      clearTimeout(id);
    };
    Object.assign(globalThis, {
      setTimeout: this.#watched(setTimeout, false),
      setInterval: this.#watched(setInterval, true),
      clearTimeout: clear,
      clearInterval: clear,
    });
  }

  get hasTimers(): boolean {
    return this.#timers.size > 0;
  }

  /** Timers from before, such as those that a module set as it loaded, belong to no case and keep their own time. */
  beginCase(): void {
    this.#timers.clear();
    this.#isInCase = true;
  }

  /** Awaits a step's result. When nothing but a timer is left to wait for, the clock moves on to that. */
  async finish(work: PromiseLike<unknown>): Promise<unknown> {
    let isDone = false;
    const done = () => {
      isDone = true;
      this.#onNewTimer();
    };
    const result = Promise.resolve(work);
    result.then(done, done);
    while (!isDone) {
      if (!this.#timers.size) await new Promise<void>((resolve) => (this.#onNewTimer = resolve));
      else {
        await this.#loop.idle();
        if (!isDone) this.#runEarliest(Number.POSITIVE_INFINITY);
      }
    }
    return result;
  }

  /** Moves the clock, and runs the timers that fall due. */
  async wait(seconds: number): Promise<void> {
    const end = clock.elapsed + Math.round(1000 * seconds);
    for (let runs = 0; runs < MAX_RUNS_IN_A_WAIT && this.#runEarliest(end); runs++) await this.#loop.idle();
    clock.elapsed = end;
  }

  #runEarliest(latest: number): boolean {
    const [earliest] = [...this.#timers].sort(([, left], [, right]) => left.due - right.due);
    if (!earliest || earliest[1].due > latest) return false;
    clock.elapsed = Math.max(clock.elapsed, earliest[1].due);
    earliest[1].due = clock.elapsed + Math.max(earliest[1].delay, 1);
    this.#run(...earliest);
    return true;
  }

  #run(id: number, timer: Timer): void {
    if (!timer.repeats) globalThis.clearTimeout(id);
    try {
      timer.run();
    } catch (error) {
      this.#uncaught ??= { error };
    }
  }

  /** `thorough` also waits for the report of a rejection, which is slow in a browser. */
  async afterStep(thorough: boolean): Promise<Uncaught | undefined> {
    await this.#runTimers(BRIEF_MILLISECONDS);
    if (thorough) await this.#loop.rejectionsReported();
    return this.#takeUncaught();
  }

  async afterCase(): Promise<Uncaught | undefined> {
    await this.#runTimers(Number.POSITIVE_INFINITY);
    for (const id of this.#timers.keys()) clearTimeout(id);
    this.#isInCase = false;
    await this.#loop.rejectionsReported();
    return this.#takeUncaught();
  }

  #takeUncaught(): Uncaught | undefined {
    const found = this.#uncaught;
    this.#uncaught = undefined;
    return found;
  }

  /** Runs them now, in their order, since waiting for each would make a run take hours. */
  async #runTimers(longest: number): Promise<void> {
    await this.#loop.idle();
    for (let round = 0; round < MAX_ROUNDS && this.#timers.size; round++) {
      const due = [...this.#timers].filter(([, timer]) => timer.delay <= longest && !(timer.repeats && round));
      if (!due.length) return;
      for (const [id, timer] of due.sort(([, left], [, right]) => left.delay - right.delay)) {
        if (!this.#timers.has(id)) continue;
        this.#run(id, timer);
        await this.#loop.idle();
      }
    }
  }

  #watched<Set extends typeof setTimeout | typeof setInterval>(set: Set, repeats: boolean): Set {
    const apply = (_: Set, __: unknown, [callback, delay, ...rest]: [(...rest: unknown[]) => void, ...unknown[]]) => {
      const run = () => {
        if (!repeats) this.#timers.delete(Number(id));
        callback(...rest);
      };
      const id = (set as typeof setTimeout)(run, this.#isInCase ? NEVER_MILLISECONDS : (delay as number));
      const milliseconds = Math.max(Math.round(Number(delay)) || 0, 0);
      this.#timers.set(Number(id), { run, delay: milliseconds, due: clock.elapsed + milliseconds, repeats });
      this.#onNewTimer();
      // Under Node, a pending timer would keep the loop from ever being idle.
      return id.unref?.() ?? id;
    };
    return new Proxy(set, { apply });
  }
}
