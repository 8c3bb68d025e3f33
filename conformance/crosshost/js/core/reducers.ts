// A port that gives a new state where Python changes its object: `returns` under `calls`.

import { type Fails, unwrapped } from "./failures";

export type Returns = "state" | { state: string; value: string };
type Entries = [key: unknown, member: unknown][];

/** The new state in a reducer's result, and the value that stands for Python's result. */
export function stateAndValue(returned: unknown, returns: Returns, fails: Fails | undefined): [unknown, unknown] {
  const result = fails ? unwrapped(returned, fails) : returned;
  if (returns === "state") return [result, null];
  // A result object may hold the state beside its value, as in { ok, state, value }.
  const both = Object(returns.state in Object(returned) ? returned : result);
  return [both[returns.state], both[returns.value]];
}

function entriesOf(value: object): Entries {
  if (value instanceof Map || value instanceof Set) return [...value.entries()];
  return value instanceof Date ? [["time", value.getTime()]] : Object.entries(value);
}

/**
 * Gives a function that tells where the state has been changed in place since now, as "towers.0.level".
 * Members are compared by identity, since a state may hold what can't be encoded, such as a function or a cycle.
 */
export function changeFinder(state: unknown): () => string | undefined {
  const seen = new Map<object, [path: string, entries: Entries]>();
  const note = (value: unknown, path: string) => {
    if (typeof value === "object" && value !== null && !seen.has(value)) seen.set(value, [path, entriesOf(value)]);
  };
  const pathTo = (path: string, key: unknown) => `${path}.${typeof key === "object" ? "*" : String(key)}`;
  note(state, "state");
  // A Map's iterator also visits what is added on the way.
  for (const [path, entries] of seen.values()) {
    for (const [key, member] of entries) if (typeof member === "object") note(member, pathTo(path, key));
  }
  return () => {
    for (const [value, [path, before]] of seen) {
      const now = entriesOf(value);
      if (now.length !== before.length) return path;
      const changed = now.find(
        ([key, one], at) => !Object.is(key, before[at]?.[0]) || !Object.is(one, before[at]?.[1]),
      );
      if (changed) return pathTo(path, changed[0]);
    }
    return undefined;
  };
}
