// Setting the clock, chance and stubs up for a case: the twin of worker/surroundings/whole.py.

import { beginChance, installChance } from "./chance";
import { clock, DEFAULT_NOW, installClock } from "./clock";
import { restore } from "./stored";
import { forgetStubs } from "./stubs";

let installed = false;

/** The twin of split_now in suite/case.py. */
export function splitNow(spec: unknown): [now: unknown, rest: unknown] {
  if (typeof spec !== "object" || spec === null || !("#now" in spec)) return [undefined, spec];
  const { "#now": now, ...rest } = spec;
  return [now, "#spec" in rest ? rest["#spec"] : rest];
}

/** Starts a case, or the loading of a port. Gives the spec without its `now`. */
export function beginSurroundings(spec?: unknown): unknown {
  if (!installed) {
    installed = true;
    installClock();
    installChance();
  }
  const [now, rest] = splitNow(spec);
  clock.start = now === undefined ? DEFAULT_NOW : Number(now instanceof Date ? now : restore(now));
  [clock.isOn, clock.elapsed] = [true, 0];
  beginChance(clock.start);
  forgetStubs();
  return rest;
}

export function endSurroundings(): void {
  clock.isOn = false;
}

/** A port may read the clock, or keep `Date.now` itself, as it loads. */
export async function loadInSurroundings<Port>(load: () => Promise<Port>): Promise<Port> {
  beginSurroundings();
  try {
    return await load();
  } finally {
    endSurroundings();
  }
}
