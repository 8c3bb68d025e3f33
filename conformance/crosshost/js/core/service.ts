// Answers the harness's requests, whichever way they arrive: the twin of worker/service.py.

import { boundPort, errorNoter, LONE_FUNCTION } from "./calls";
import { Checkpoints } from "./checkpoint";
import { confine, takeRefusal } from "./confinement";
import type { Deferred } from "./deferred";
import { rememberGlobals } from "./globals";
import {
  type Build,
  classesOf,
  type Exports,
  findExport,
  isClass,
  MissingExport,
  machineBuilder,
  messageOf,
  stackOf,
} from "./machine";
import { type Answer, type Batch, inputsOf, type Options, type Probe, runCase } from "./runner";
import { schemaBuilder, schemaNamed } from "./schema";
import { endSurroundings, loadInSurroundings } from "./surroundings";

export interface LoadRequest {
  op: "load";
  suite: string;
  url: string;
  name: string;
  /** Whether the reference is a whole module, so that `name` need be no class or function. */
  isModule: boolean;
  isRewritten: boolean;
  /** Whether the port's code could leave work for later. If not, nothing needs to run between its steps. */
  defers: boolean;
}

export interface RunRequest {
  op: "run";
  suite: string;
  batch: Batch;
  keep: number;
  careful: boolean;
}

interface Port {
  bundle: Exports;
  name: string;
  defers: boolean;
  isRewritten: boolean;
  /** The last batch, and how its machines are built. */
  bound?: [Batch, Build, noteError: (error: unknown) => void];
  checkpoints?: Checkpoints;
}

const ports = new Map<string, Port>();

/** For a port that someone else has imported. */
export function adopt(suite: string, port: Port): void {
  ports.set(suite, port);
}

export async function load({
  suite,
  url,
  name,
  isModule,
  isRewritten,
  defers,
}: Omit<LoadRequest, "op">): Promise<object> {
  confine(undefined);
  try {
    const bundle = await loadInSurroundings(() => {
      rememberGlobals();
      return import(url);
    });
    if (!isModule && !schemaNamed(bundle, name)) findExport(bundle, name);
    ports.set(suite, { bundle, name, defers, isRewritten });
    return {};
  } catch (error) {
    if (error instanceof MissingExport) return { error: error.message, missingExport: true };
    return { error: `${classesOf(error)[0]}: ${messageOf(error)}`, stack: stackOf(error) };
  }
}

export async function answer(
  request: RunRequest,
  index: number,
  announce: (step: number) => void,
  deferred: Pick<Deferred, keyof Deferred>,
  probe?: Probe,
): Promise<string> {
  const port = ports.get(request.suite);
  if (!port) throw new Error(`the port of ${request.suite} is not loaded`);
  const { batch } = request;
  if (port.bound?.[0] !== batch) {
    // Older golden files have no binding for a function with plain arguments.
    if (!batch.binding && !isClass(findExport(port.bundle, port.name))) batch.binding = LONE_FUNCTION;
    port.bound = [
      batch,
      schemaBuilder(port.bundle, port.name, batch.binding) ??
        (batch.binding ? boundPort(port.bundle, port.name, batch.binding) : machineBuilder(port.bundle, port.name)),
      errorNoter(port.bundle, batch.binding),
    ];
  }
  const [, build, noteError] = port.bound;
  const run = async (thorough: boolean, edit = batch.edit ?? 0, further: Partial<Options> = {}) => {
    const options = {
      time: deferred,
      noteError,
      keep: request.keep,
      independent: batch.binding?.kind === "module" || batch.binding?.kind === "function",
      isEdited: Boolean(edit),
      announce: request.careful ? announce : undefined,
      probe: port.isRewritten ? probe : undefined,
      afterStep: port.defers || thorough ? () => deferred.afterStep(thorough) : undefined,
      isLastOnly: Boolean(batch.shortcut),
      ...further,
    };
    // A browser host has no network to allow.
    confine("process" in globalThis ? (batch.allow ?? []) : []);
    deferred.beginCase();
    options.probe?.beginCase(edit, batch.focus);
    const answer = await runCase(build, ...inputsOf(batch, index), options);
    // Waiting takes longer than a whole case. A port that seems to leave nothing for later is waited for once a batch.
    const waits = port.defers || thorough || deferred.hasTimers || index === batch.cases.length - 1;
    const uncaught = waits ? await deferred.afterCase() : undefined;
    endSurroundings();
    const late = takeRefusal();
    if (!late || answer.crash) return { answer, uncaught };
    // A timer that outlasted the case is put down to its last step.
    const last = answer.digests.split(" ").length - 1;
    answer.raised = [...(answer.raised ?? []).filter(([step]) => step < last), [last, ...late, ""]];
    return { answer };
  };
  const step = batch.shortcut?.resumeAfter;
  if (typeof step === "number") {
    port.checkpoints ??= new Checkpoints();
    const key = JSON.stringify([step, batch.specs, batch.cases[index]]);
    const trial = await port.checkpoints.trial(
      key,
      step,
      batch.edit ?? 0,
      async (edit, further) => (await run(false, edit, { ...further, announce: undefined })).answer,
    );
    return JSON.stringify({ ...trial, uncaught: undefined });
  }
  const first = await run(false);
  const uncaught = first.uncaught ?? first.answer.uncaught;
  if (!uncaught) return JSON.stringify(first.answer);
  // A browser reports a rejection some steps late, so the case runs once more, with a pause after each step.
  const again = await run(true);
  if (again.answer.crash) return JSON.stringify({ ...again.answer, uncaught: undefined });
  const who = again.uncaught ? "a timer that outlasted the case" : "a timer or promise of this case or an earlier one";
  const message = `${who} threw ${classesOf(uncaught.error)[0]}: ${messageOf(uncaught.error)}`;
  return JSON.stringify({ digests: "", crash: { step: 0, message, stack: stackOf(uncaught.error) } } satisfies Answer);
}
