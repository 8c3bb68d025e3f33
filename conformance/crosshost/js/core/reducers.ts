// A port that gives a new state where Python changes its object: `returns` under `calls`.

import { type Fails, unwrapped } from "./failures";

export type Returns = "state" | { state: string; value: string };
type Contents = [keys: unknown[] | undefined, members: unknown[]];

/** An object of the state, with the object and the key under which it was first met. */
interface Seen {
  holder?: Seen;
  key?: unknown;
  contents: Contents;
}

/** The new state in a reducer's result, and the value that stands for Python's result. */
export function stateAndValue(returned: unknown, returns: Returns, fails: Fails | undefined): [unknown, unknown] {
  const result = fails ? unwrapped(returned, fails) : returned;
  if (returns === "state") return [result, null];
  // A result object may hold the state beside its value, as in { ok, state, value }.
  const both = Object(returns.state in Object(returned) ? returned : result);
  return [both[returns.state], both[returns.value]];
}

/** What an object holds, by key. An array's keys are left out, since listing them takes far longer than copying it. */
function contentsOf(value: object): Contents {
  if (Array.isArray(value)) return [undefined, Array.prototype.slice.call(value)];
  if (ArrayBuffer.isView(value)) return [undefined, Array.from(value as Uint8Array)];
  if (value instanceof Map || value instanceof Set) return [[...value.keys()], [...value.values()]];
  return value instanceof Date ? [["time"], [value.getTime()]] : [Object.keys(value), Object.values(value)];
}

function pathOf({ holder, key }: Seen): string {
  return holder ? pathTo(holder, key) : "state";
}

const pathTo = (holder: Seen, key: unknown) => `${pathOf(holder)}.${typeof key === "object" ? "*" : String(key)}`;

/**
 * Gives a function that tells where the state has been changed in place since now, as "towers.0.level".
 * Members are compared by identity, since a state may hold what can't be encoded, such as a function or a cycle.
 */
export function changeFinder(state: unknown): () => string | undefined {
  const seen = new Map<object, Seen>();
  if (typeof state === "object" && state !== null) seen.set(state, { contents: contentsOf(state) });
  // A Map's iterator also visits what is added on the way.
  for (const holder of seen.values()) {
    const [keys, members] = holder.contents;
    for (let at = 0; at < members.length; at++) {
      const member = members[at];
      if (typeof member !== "object" || member === null || seen.has(member)) continue;
      seen.set(member, { holder, key: keys ? keys[at] : at, contents: contentsOf(member) });
    }
  }
  return () => {
    for (const [value, before] of seen) {
      const [[keys, members], [oldKeys, oldMembers]] = [contentsOf(value), before.contents];
      if (members.length !== oldMembers.length) return pathOf(before);
      for (let at = 0; at < members.length; at++) {
        const isSame = Object.is(members[at], oldMembers[at]) && Object.is(keys?.[at], oldKeys?.[at]);
        if (!isSame) return pathTo(before, keys ? keys[at] : at);
      }
    }
    return undefined;
  };
}
