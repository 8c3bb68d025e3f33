// Answers the harness's requests, whichever way they arrive: the twin of worker/service.py.

import { type Build, classesOf, findPort, MissingExport, messageOf, stackOf } from "./machine";
import { type Batch, inputsOf, runCase } from "./runner";

export interface LoadRequest {
  op: "load";
  suite: string;
  url: string;
  name: string;
}

export interface RunRequest {
  op: "run";
  suite: string;
  batch: Batch;
  keep: number;
  careful: boolean;
}

export interface ClockRequest {
  op: "shift-clock";
  milliseconds: number;
}

const ports = new Map<string, Build>();

export async function load({ suite, url, name }: Omit<LoadRequest, "op">): Promise<object> {
  try {
    ports.set(suite, findPort(await import(url), name));
    return {};
  } catch (error) {
    if (error instanceof MissingExport) return { error: error.message, missingExport: true };
    return { error: `${classesOf(error)[0]}: ${messageOf(error)}`, stack: stackOf(error) };
  }
}

export function portOf(suite: string): Build {
  const build = ports.get(suite);
  if (!build) throw new Error(`the port of ${suite} is not loaded`);
  return build;
}

export async function answer(request: RunRequest, index: number, announce: (step: number) => void): Promise<string> {
  const [spec, commands] = inputsOf(request.batch, index);
  const options = { keep: request.keep, announce: request.careful ? announce : undefined };
  return JSON.stringify(await runCase(portOf(request.suite), spec, commands, options));
}

/** Moves the present, to expose a port that reads the clock too coarsely for a plain rerun to notice. */
export function shiftClock(milliseconds: number): object {
  const real = Date;
  const now = () => real.now() + milliseconds;
  globalThis.Date = new Proxy(real, {
    construct: (target, given, derived) => Reflect.construct(target, given.length ? given : [now()], derived),
    get: (target, key) => (key === "now" ? now : Reflect.get(target, key)),
  });
  return {};
}
