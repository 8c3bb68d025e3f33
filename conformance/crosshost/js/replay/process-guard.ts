// The port shares its process with the test runner. It must not end that process as a success, nor hold it for ever.

import { writeSync } from "node:fs";
import { url as inspectorUrl } from "node:inspector";
import { syncBuiltinESMExports } from "node:module";
import { Worker } from "node:worker_threads";
import { replace } from "./surroundings";

const WAYS_TO_END = ["exit", "reallyExit", "abort"];
// Nothing on the port's thread can interrupt a loop, so another thread ends the process.
const WATCHDOG = `
let timer;
require("node:worker_threads").parentPort.on("message", ({ message, seconds }) => {
  clearTimeout(timer);
  if (!message) return;
  timer = setTimeout(() => {
    try {
      require("node:fs").writeSync(2, message);
    } finally {
      process.kill(process.pid, "SIGKILL");
    }
  }, Math.min(1000 * seconds, 2 ** 31 - 1));
});`;

let watchdog: Worker | undefined;
let attemptToEnd: Error | undefined;

/** If the work isn't done in time, ends the whole process, which every runner takes for a failure. */
export async function withinLimit<T>(what: string, seconds: number, work: () => Promise<T>): Promise<T> {
  if (inspectorUrl()) return work();
  watchdog ??= new Worker(WATCHDOG, { eval: true, execArgv: [], env: {} });
  watchdog.unref();
  const message = `${what} did not end in ${seconds} s, so the tests were stopped. Look for an endless loop in the port.\n`;
  watchdog.postMessage({ message, seconds });
  try {
    return await work();
  } finally {
    watchdog.postMessage({});
  }
}

/** Fails if the port tries to end the process, even if it catches the error or the reference raised there too. */
export async function withoutExit<T>(work: () => Promise<T>): Promise<T> {
  const undo = WAYS_TO_END.map((name) =>
    replace(process, name, (code?: unknown) => {
      attemptToEnd ??= new Error(`the port tried to end the process, with process.${name}(${code ?? ""})`);
      throw attemptToEnd;
    }),
  );
  syncBuiltinESMExports();
  try {
    const result = await work();
    if (attemptToEnd) throw attemptToEnd;
    return result;
  } finally {
    attemptToEnd = undefined;
    for (const step of undo) step();
    syncBuiltinESMExports();
  }
}

/** Keeps the exit status of one file's tests from being 0 if one failed, or if the process ends among them. */
export class ExitStatus {
  readonly #suite: string;
  #underWay = false;
  #failed = false;

  constructor(suite: string) {
    this.#suite = suite;
  }

  async during(test: () => Promise<void>): Promise<void> {
    this.#underWay = true;
    this.#listenLast();
    try {
      await test();
    } catch (error) {
      this.#failed = true;
      throw error;
    }
  }

  /** Once the runner has run all the tests that were chosen. */
  finish = (): void => {
    this.#underWay = false;
    if (this.#failed) this.#listenLast();
    else process.off("exit", this.#onExit);
  };

  /** The port may have a listener of its own that sets the status. */
  #listenLast(): void {
    process.off("exit", this.#onExit).on("exit", this.#onExit);
  }

  #onExit = (): void => {
    process.exitCode = 1;
    if (this.#underWay) writeSync(2, `The process ended before all cases of ${this.#suite} had run.\n`);
  };
}
