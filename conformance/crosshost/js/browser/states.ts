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
import { type Answer, joinDigests } from "../core/runner";
import type { RunRequest } from "../core/service";
import { restore } from "../core/stored";
import { stubCalls } from "../core/stubs";
import { beginSurroundings, endSurroundings } from "../core/surroundings";
import { isPromise, mountPage, UnfitPage, withoutArguments } from "./hooks";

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
  // How many commands went through the page's `step`.
  let delivered = 0;
  let [step, doing] = [0, "its crosshostMount"];

  async function ofPage(spec: unknown): Promise<Subject> {
    const [texts, indices] = request.written;
    const specs = { written: JSON.parse(texts[indices[index] as number] as string), port: spec };
    const { hooks, ...page } = await mountPage(port.bundle, port.name, batch.binding, specs);
    if (!hooks.step) throw new UnfitPage("its crosshostMount returns `step` for some specs, but not for this one");
    const deliver = (command: unknown) => {
      delivered++;
      return hooks.step?.(command);
    };
    return { step: (stored) => page.step(stored, deliver), state: page.state };
  }

  function noteRaised(error: unknown): undefined {
    if (isExhaustion(error) || error instanceof ValueProblem) throw error;
    answer.raised ??= [];
    answer.raised.push([step, classesOf(error), keep ? messageOf(error) : "", keep ? stackOf(error) : ""]);
  }

  /** Gives a promise only if there is something to wait for. */
  function give(subject: Subject, command: unknown): Promise<unknown> | undefined {
    const seconds = typeof command === "object" ? (command as { "#wait"?: number } | null)?.["#wait"] : undefined;
    if (seconds !== undefined) return time.wait(seconds);
    try {
      const result = subject.step(command);
      return isPromise(result) ? time.finish(result).catch(noteRaised) : undefined;
    } catch (error) {
      return noteRaised(error);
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
        const work = give(subject, commands[step - 1]);
        if (work) await work;
      }
      const uncaught = port.defers || request.patient ? await time.afterStep(false) : undefined;
      // A page may dispatch a command and throw later, as it renders. The harness knows whether the step may raise.
      if (uncaught && answer.raised?.at(-1)?.[0] !== step) {
        doing = "it";
        if (!step) throw uncaught.error;
        noteRaised(uncaught.error);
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
      if (stubCalls.length || thrownByGetters.length) stubCalls.length = thrownByGetters.length = 0;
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
  answer.digests = joinDigests(hashes);
  answer.probe = delivered;
  return JSON.stringify(answer);
}

function crashOf(error: unknown, step: number, doing: string): Answer["crash"] {
  if (error instanceof ValueProblem) return { step, message: `its ${error.steps.join(".")} ${error.message}` };
  if (error instanceof UnfitPage) return { step, message: error.message };
  return { step, message: `${doing} threw ${classesOf(error)[0]}: ${messageOf(error)}`, stack: stackOf(error) };
}
