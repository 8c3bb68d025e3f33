// What a rewritten port calls: see toolchain/probes/. An untouched port never meets any of this.

import { types } from "node:util";
import { ValueProblem } from "../core/canonical";
import type { Probe } from "../core/runner";
import { sketch, UNKNOWN } from "./sketch";

// These are those of suite/statement.py.
const [READ, OUTCOME, STEP, MAX_EVENTS] = [2, 3, 4, 6000];

/** For each branch that the current case took, the first step at which it did. */
let taken: Record<number, number> | undefined;
let step = 0;
let lastLeft: unknown;
let events: unknown[] | undefined;
let notedStep = 0;
let looking = false;
let turns = 0;

function sketchOf(get: () => unknown): unknown {
  try {
    return sketch(get());
  } catch {
    return UNKNOWN;
  }
}

function note(statement: number, what: number, look: () => unknown): void {
  events ??= [];
  // Looking at a value may run a getter, which is traced code too.
  if (looking || events.length >= MAX_EVENTS) return;
  if (notedStep !== step) events.push([step, STEP, null]);
  notedStep = step;
  looking = true;
  try {
    events.push([statement, what, look()]);
  } finally {
    looking = false;
  }
}

/** Runs none of the port's code, as a subclass's `valueOf` would. */
function timeOrSelf(value: unknown): unknown {
  return types.isDate(value) ? Date.prototype.getTime.call(value) : value;
}

const calls = {
  /** The trial edit that is switched on; 0 for none. */
  edit: 0,
  /** A trial edit may loop for ever, so a step may make only so many turns of loops. */
  turn(most: number): void {
    if (++turns > most) throw new ValueProblem("takes too long");
  },
  values(statement: number, what: number, ...getters: (() => unknown)[]): void {
    note(statement, what, () => getters.map(sketchOf));
  },
  read(statement: number, index: number, value: unknown): unknown {
    calls.target(statement, index, () => value);
    return value;
  },
  target(statement: number, index: number, get: () => unknown): void {
    note(statement, READ, () => [index, sketchOf(get)]);
  },
  outcome(statement: number, value: unknown): unknown {
    note(statement, OUTCOME, () => sketchOf(() => value));
    return value;
  },
  hit(key: number): void {
    taken ??= {};
    taken[key] ??= step;
  },
  test(yes: number, no: number, value: unknown): unknown {
    calls.hit(value ? yes : no);
    return value;
  },
  /** Notes that a `?.` goes on. */
  present(key: number, value: unknown): unknown {
    if (value !== undefined && value !== null) calls.hit(key);
    return value;
  },
  left(value: unknown): unknown {
    lastLeft = value;
    return value;
  },
  /** Notes whether the two sides of a comparison were equal. */
  right(key: number, value: unknown): unknown {
    if (timeOrSelf(value) === timeOrSelf(lastLeft)) calls.hit(key);
    return value;
  },
};

export function installProbe(): Probe {
  Object.defineProperty(globalThis, "__crosshost", { value: calls });
  return {
    beginCase(edit) {
      calls.edit = edit;
      taken = events = undefined;
      notedStep = 0;
    },
    beginStep(number) {
      step = number;
      turns = 0;
    },
    notes: () => events ?? taken,
  };
}
