// Runs a case for its states alone, on the port or through a page's `step`, so that the two can be held together.
// Results are left out of the frames, since a page's go to the player.

import { boundPort } from "../core/calls";
import { encodeFrame, lastText, ValueProblem } from "../core/canonical";
import { takeRefusal } from "../core/confinement";
import type { Deferred } from "../core/deferred";
import { takeDetails } from "../core/details";
import { frameDigest } from "../core/digest";
import {
  classesOf,
  type Exports,
  isExhaustion,
  machineBuilder,
  messageOf,
  stackOf,
  thrownByGetters,
} from "../core/machine";
import type { Answer } from "../core/runner";
import type { RunRequest } from "../core/service";
import { restore } from "../core/stored";
import { stubCalls } from "../core/stubs";
import { beginSurroundings, endSurroundings } from "../core/surroundings";
import { mountPage, UnfitPage, withoutArguments } from "./hooks";

export interface StatesRequest extends RunRequest {
  side: "port" | "page";
  /** For the page: the specs as they are written, and the index of each case's. */
  written: [texts: string[], indices: number[]];
  /** Whether what a step leaves for later, such as a render, runs before the state is read. */
  patient: boolean;
}

export interface LoadedPort {
  bundle: Exports;
  name: string;
  defers: boolean;
}

interface Subject {
  step(stored: unknown): unknown;
  state(): unknown;
}

const isPromise = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown>)?.then === "function";

function ofPort({ bundle, name }: LoadedPort, { batch: { binding } }: StatesRequest, spec: unknown): Subject {
  const prepared = binding ? (stored: unknown) => stored : (stored: unknown) => restore(stored);
  const machine = (binding ? boundPort(bundle, name, binding) : machineBuilder(bundle, name))(prepared(spec));
  return { step: (stored) => machine.step(prepared(stored)), state: () => withoutArguments(machine.snapshot()) };
}

export async function answerStates(
  port: LoadedPort,
  request: StatesRequest,
  index: number,
  announce: (step: number) => void,
  time: Deferred,
): Promise<string> {
  const { batch, keep, side } = request;
  const [specIndex, commands] = batch.cases[index] as [number, unknown[]];
  const answer: Answer = { digests: "" };
  const hashes: number[] = [];
  // The steps that went through the page's `step`.
  const delivered: number[] = [];
  let [step, doing] = [0, "its crosshostMount"];

  async function ofPage(spec: unknown): Promise<Subject> {
    const [texts, indices] = request.written;
    const specs = { written: JSON.parse(texts[indices[index] as number] as string), port: spec };
    const { hooks, ...page } = await mountPage(port.bundle, port.name, batch.binding, specs);
    if (!hooks.step) throw new UnfitPage("its crosshostMount returns `step` for some specs, but not for this one");
    const deliver = (command: unknown) => {
      delivered.push(step);
      return hooks.step?.(command);
    };
    return { step: (stored) => page.step(stored, deliver), state: page.state };
  }

  async function give(subject: Subject, command: unknown): Promise<void> {
    const seconds = (command as { "#wait"?: number } | null)?.["#wait"];
    try {
      const result = seconds === undefined ? subject.step(command) : await time.wait(seconds);
      if (isPromise(result)) await time.finish(result);
    } catch (error) {
      if (isExhaustion(error) || error instanceof ValueProblem) throw error;
      answer.raised ??= [];
      answer.raised.push([step, classesOf(error), keep ? messageOf(error) : "", keep ? stackOf(error) : ""]);
    }
  }

  time.beginCase();
  try {
    if (request.careful) announce(0);
    const spec = beginSurroundings(JSON.parse(batch.specs[specIndex] as string));
    const subject = side === "page" ? ((await time.finish(ofPage(spec))) as Subject) : ofPort(port, request, spec);
    for (; step <= commands.length; step++) {
      if (step) {
        if (request.careful) announce(step);
        doing = "its `step`";
        await give(subject, commands[step - 1]);
      }
      const uncaught = port.defers || request.patient ? await time.afterStep(false) : undefined;
      // A page may dispatch a command and throw later, as it renders. The harness knows whether the step may raise.
      if (uncaught && answer.raised?.at(-1)?.[0] !== step) {
        doing = "it";
        if (!step) throw uncaught.error;
        answer.raised ??= [];
        answer.raised.push([step, classesOf(uncaught.error), messageOf(uncaught.error), stackOf(uncaught.error)]);
      }
      const refusal = takeRefusal();
      if (refusal) throw new UnfitPage(`the step can't be run: ${refusal[1]}`);
      doing = "its snapshot function";
      const read = subject.state();
      const state = isPromise(read) ? await time.finish(read) : read;
      hashes.push((keep ? encodeFrame : frameDigest)(false, null, state));
      if (keep) {
        answer.frames ??= [];
        answer.frames.push(lastText());
      }
      stubCalls.length = thrownByGetters.length = 0;
    }
  } catch (error) {
    answer.crash = crashOf(error, step, doing);
    answer.raised = answer.raised?.filter(([at]) => at < step);
  }
  const isLast = index === batch.cases.length - 1;
  const late = side === "page" || port.defers || time.hasTimers || isLast ? await time.afterCase() : undefined;
  if (late && !answer.crash && !answer.raised) {
    hashes.pop();
    answer.frames?.pop();
    answer.crash = crashOf(late.error, commands.length, "a timer, a listener or a promise that nobody awaits");
  }
  endSurroundings();
  takeRefusal();
  takeDetails();
  answer.digests = hashes.map((hash) => (hash >>> 0).toString(16).padStart(8, "0")).join(" ");
  answer.probe = delivered.length;
  return JSON.stringify(answer);
}

function crashOf(error: unknown, step: number, doing: string): Answer["crash"] {
  if (error instanceof ValueProblem) return { step, message: `its ${error.steps.join(".")} ${error.message}` };
  if (error instanceof UnfitPage) return { step, message: error.message };
  return { step, message: `${doing} threw ${classesOf(error)[0]}: ${messageOf(error)}`, stack: stackOf(error) };
}
