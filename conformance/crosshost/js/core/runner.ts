// Runs cases on a port and writes one answer for each: the twin of worker/runner.py.

import type { Binding } from "./calls";
import { encode, encodeFrame, lastText, ValueProblem } from "./canonical";
import { frameless } from "./checkpoint";
import { type Need, REFUSED, type Refusal, takeRefusal } from "./confinement";
import type { Deferred, Uncaught } from "./deferred";
import { type Detail, details, takeDetails, viewedErrors } from "./details";
import { frameDigest } from "./digest";
import { type Build, classesOf, isExhaustion, type Machine, messageOf, stackOf, thrownByGetters } from "./machine";
import { restore } from "./stored";
import { stubCalls } from "./stubs";
import { beginSurroundings } from "./surroundings";

export interface Batch {
  /** JSON texts, parsed anew for each case so that none sees another's changes. */
  specs: string[];
  /** The index of the case's spec, and its commands. */
  cases: [number, unknown[]][];
  tagged: boolean;
  binding?: Binding;
  allow?: Need[];
  /** For a port that was rewritten with trial edits: the one to switch on. */
  edit?: number;
  /** For a port that was rewritten to be traced: what it notes. */
  focus?: unknown;
  /** Only the last step gets a frame. With `resumeAfter`, the edit is tried from a checkpoint after that step. */
  shortcut?: { resumeAfter: number | null };
}

/** Gathers what a rewritten port notes as it runs. */
export interface Probe {
  beginCase(edit: number, focus?: unknown): void;
  beginStep(step: number): void;
  notes(): unknown;
}

export interface Options {
  time: Pick<Deferred, "finish" | "wait">;
  /** Notes the fields of what a step threw. */
  noteError(error: unknown): void;
  /** How many of each case's last frames to send whole. */
  keep: number;
  /** Whether the steps go to no object, so that the case can go on after one that was refused. */
  independent?: boolean;
  /** Whether a trial edit is switched on. A refusal is then a crash, lest the edit pass for a mending. */
  isEdited?: boolean;
  /** Called before each step, so that the harness knows where a host died. */
  announce?: (step: number) => void;
  probe?: Probe;
  /** Runs what the step left for later. */
  afterStep?: () => Promise<Uncaught | undefined>;
  /** Whether the steps before the last get no frame, and 0 for a digest. */
  isLastOnly?: boolean;
  /** With `isLastOnly`: `note` is shown the machine after this step. */
  pause?: { step: number; note(machine: Machine): void };
  /** With `isLastOnly`: a machine that has run this step, and is to run the rest. */
  resume?: { step: number; machine: Machine };
}

export interface Answer {
  digests: string;
  raised?: [step: number, classes: string[], message: string, stack: string][];
  getters?: [step: number, name: string, classes: string[]][];
  details?: [step: number, ...Detail][];
  frames?: string[];
  probe?: unknown;
  crash?: { step: number; message: string; path?: (string | number)[]; stack?: string };
  /** The error behind the crash, if no step threw it. It is not sent. */
  uncaught?: Uncaught;
}

const DIGEST_WIDTH = "0123abcd ".length;
const decoder = new TextDecoder();
let spelt = new Uint8Array(0);

export function joinDigests(hashes: number[]): string {
  const length = hashes.length * DIGEST_WIDTH;
  if (spelt.length < length) spelt = new Uint8Array(2 * length).fill(0x20);
  const bytes = spelt;
  hashes.forEach((hash, index) => {
    for (let place = 0; place < 8; place++) {
      const digit = (hash >>> (28 - 4 * place)) & 15;
      bytes[index * DIGEST_WIDTH + place] = digit + (digit < 10 ? 0x30 : 0x57);
    }
  });
  return decoder.decode(bytes.subarray(0, Math.max(length - 1, 0)));
}

export function inputsOf(batch: Batch, index: number): [spec: unknown, commands: unknown[]] {
  const [specIndex, commands] = batch.cases[index] as Batch["cases"][number];
  const spec = JSON.parse(batch.specs[specIndex] as string);
  return batch.tagged && !batch.binding ? [restore(spec), restore(commands) as unknown[]] : [spec, commands];
}

export async function runCase(build: Build, spec: unknown, commands: unknown[], options: Options): Promise<Answer> {
  const { keep, announce, probe, afterStep, time, pause, resume } = options;
  const answer: Answer = { digests: "" };
  let step = resume ? resume.step + 1 : 0;
  const hashes: number[] = resume ? new Array(step).fill(0) : [];
  const firstFramed = options.isLastOnly ? commands.length : 0;
  const firstKept = commands.length + 1 - keep;
  let machine = resume?.machine;
  if (resume) beginSurroundings(spec);
  let doing = "the constructor";
  let refusal: Refusal | undefined;
  thrownByGetters.length = 0;
  if (details.length || viewedErrors.size) takeDetails();
  try {
    for (; step <= commands.length; step++) {
      announce?.(step);
      probe?.beginStep(step);
      frameless.isNow = step < firstFramed;
      let result: unknown = null;
      let thrown: { error: unknown } | undefined;
      let hash = 0;
      let state: unknown = null;
      // An object that missed a call is in no state to compare, so the refusal stands for its later steps.
      if (options.independent) refusal = undefined;
      try {
        try {
          if (machine === undefined) machine = build(beginSurroundings(spec));
          else if (!refusal) {
            doing = "step()";
            const command = commands[step - 1];
            const seconds =
              typeof command === "object" ? (command as { "#wait"?: number } | null)?.["#wait"] : undefined;
            if (seconds !== undefined) await time.wait(seconds);
            else result = machine.step(command);
            if (typeof (result as PromiseLike<unknown>)?.then === "function") {
              result = await time.finish(result as PromiseLike<unknown>);
            }
          }
        } catch (error) {
          if (isExhaustion(error) || error instanceof ValueProblem || (machine && typeof machine.step !== "function"))
            throw error;
          thrown = { error };
          options.noteError(error);
        }
        const uncaught = afterStep && (await afterStep());
        refusal ??= takeRefusal();
        if (uncaught && !refusal) {
          answer.uncaught = uncaught;
          doing = "a timer, or a promise that nobody awaits,";
          throw uncaught.error;
        }
        doing = "snapshot()";
        const digestOf = keep > 0 && (step >= firstKept || !machine) ? encodeFrame : frameDigest;
        if (!refusal && (!frameless.isNow || !machine)) {
          state = machine ? machine.snapshot() : null;
          hash = stubCalls.length
            ? encode({ calls: stubCalls, ...(thrown ? { error: true } : { result: result ?? null }), state })
            : digestOf(thrown !== undefined, result ?? null, state);
        }
        refusal ??= takeRefusal();
      } catch (error) {
        refusal ??= takeRefusal();
        if (!refusal) throw error;
      }
      if (refusal) {
        if (options.isEdited && refusal[0][0] === REFUSED) throw new Error(`the edit leads to ${refusal[1]}`);
        if (!step) machine = undefined;
        hash = encodeFrame(true, null, null);
      }
      hashes.push(hash);
      const whole = keep > 0 && (step >= firstKept || !machine);
      if (whole) {
        answer.frames ??= [];
        answer.frames.push(lastText());
      }
      if (refusal || thrown) {
        const { error } = thrown ?? {};
        answer.raised ??= [];
        if (refusal) answer.raised.push([step, ...refusal, ""]);
        else answer.raised.push([step, classesOf(error), whole ? messageOf(error) : "", whole ? stackOf(error) : ""]);
      }
      if (thrownByGetters.length) {
        answer.getters ??= [];
        for (const [name, error] of thrownByGetters.splice(0)) answer.getters.push([step, name, classesOf(error)]);
      }
      if (details.length || viewedErrors.size) {
        answer.details ??= [];
        for (const detail of takeDetails({ calls: stubCalls, result, state })) answer.details.push([step, ...detail]);
      }
      if (stubCalls.length) stubCalls.length = 0;
      if (!machine) break;
      if (step === pause?.step) pause.note(machine);
    }
  } catch (error) {
    answer.crash =
      error instanceof ValueProblem
        ? { step, message: error.message, path: error.steps }
        : {
            step,
            message: `${doing} threw ${classesOf(error)[0]}: ${messageOf(error)}`,
            stack: stackOf(error),
          };
  }
  frameless.isNow = false;
  answer.digests = joinDigests(hashes);
  answer.probe = probe?.notes();
  return answer;
}
