// What a rewritten port calls: see toolchain/probes/. An untouched port never meets any of this.

import { types } from "node:util";
import { ValueProblem } from "../core/canonical";
import type { Probe } from "../core/runner";
import { beginCase, beginStep, notes, tracing } from "./tracing";

/** For each branch that the current case took, the first step at which it did. */
let taken: Record<number, number> | undefined;
let step = 0;
let lastLeft: unknown;
let turns = 0;

/** Runs none of the port's code, as a subclass's `valueOf` would. */
function timeOrSelf(value: unknown): unknown {
  return types.isDate(value) ? Date.prototype.getTime.call(value) : value;
}

const calls = Object.assign(tracing, {
  /** The trial edit that is switched on; 0 for none. */
  edit: 0,
  /** A trial edit may loop for ever, so a step may make only so many turns of loops. */
  turn(most: number): void {
    if (++turns > most) throw new ValueProblem("takes too long");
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
});

/** A module's own loops must not inherit the last step's count, which a hang has left at the limit, nor its edit. */
export function beginLoading(): void {
  turns = calls.edit = 0;
}

export function installProbe(): Probe {
  Object.defineProperty(globalThis, "__crosshost", { value: calls });
  return {
    beginCase(edit, focus) {
      calls.edit = edit;
      taken = undefined;
      beginCase(focus);
    },
    beginStep(number) {
      step = number;
      turns = 0;
      beginStep(number);
    },
    notes: () => notes() ?? taken,
  };
}
