// Giving a function its arguments, and seeing what it did to them: the twin of worker/calls/callee.py and running.py.

import { encode, lastText } from "./canonical";
import { type Fails, unwrapped } from "./failures";
import { isClass } from "./machine";
import type { Places } from "./order";
import type { Returns } from "./reducers";

/** How a function takes its arguments. */
export interface Layout {
  /** The names of those that it takes by position. */
  names: string[];
  /** Where its object of options stands, if it has one. */
  options?: number | "last";
  /** Where its result holds mappings whose order counts. */
  ordered?: Places;
  /** Whether the reference is declared to raise always. */
  neverReturns?: true;
  /** For an operator or a setter: the names that the port may have for it, the likeliest first. */
  twins?: string[];
  /** For an assignment: the attribute that holds what is assigned to. */
  within?: string;
  /** Whether a result of the class under test shows only what is observed of it. */
  mayGiveOwn?: true;
  gives?: "function" | "nothing";
  fails?: Fails;
  /** Its key under `calls`, if that has a `port`. */
  route?: string;
  returns?: Returns;
  /** Whether a function that stands for this method gets no object. */
  isStatic?: true;
  /** Where its result holds objects of the class under test, if the port has those as plain values. */
  own?: Places;
}

/** An argument that a call could change: its name, itself, and its text when it was last seen. */
export type Watched = [name: string, value: unknown, text: string];
type Class = new (...values: unknown[]) => object;
type View = (value: unknown) => unknown;

/** A function whose options have no default needs an object even where Python was given no keyword. */
export function withOptions(values: unknown[], layout: Layout | undefined, declared: number): unknown[] {
  const at = layout?.options;
  if (typeof at !== "number" || values.length > at || declared <= at) return values;
  return [...values, ...Array(at - values.length).fill(undefined), {}];
}

/** The arguments that a call could change, by name. */
function changeable(values: unknown[], { names, options }: Layout, endsInOptions = false): [string, unknown][] {
  const at = endsInOptions ? values.length - 1 : options;
  const named: [string, unknown][] = [];
  values.forEach((value, index) => {
    if (index === at) named.push(...Object.entries(value as object));
    else named.push([names[index] ?? String(index), value]);
  });
  return named.filter(([, value]) => typeof value === "object" && value !== null);
}

function textOf(viewed: unknown): string {
  encode(viewed);
  return lastText();
}

/** An older class is a function too, which has methods on its prototype or sets fields of `this`. */
function needsNew(found: Class): boolean {
  if (!found.prototype) return false;
  const source = Function.prototype.toString.call(found);
  return isClass(found) || Object.getOwnPropertyNames(found.prototype).length > 1 || /\bthis\.\w+ ?=[^=]/.test(source);
}

/** A factory function may stand for the class. With `new`, one that gives null or a text would give an empty object. */
export function built(kind: unknown, values: unknown[], layout?: Layout, receiver?: unknown): unknown {
  const found = kind as Class;
  const given = withOptions(values, layout, found.length);
  if (layout?.route || layout?.fails ? needsNew(found) : found.prototype) return new found(...given);
  const made = Reflect.apply(found, receiver, given);
  return layout?.fails ? unwrapped(made, layout.fails) : made;
}

export function watch(view: View, args: unknown[], layout: Layout = { names: [] }, endsInOptions = false): Watched[] {
  return changeable(args, layout, endsInOptions).map(([name, value]) => [name, value, textOf(view(value))]);
}

/** The arguments that have changed since they were last seen, by name. */
export function changes(view: View, watched: Watched[]): [string, unknown][] {
  const changed: [string, unknown][] = [];
  for (const one of watched) {
    const now = view(one[1]);
    const text = textOf(now);
    if (text !== one[2]) changed.push([one[0], now]);
    one[2] = text;
  }
  return changed;
}
