// Reads a port's objects without running its code, as a getter or a proxy's trap would. See toolchain/probes/looks.py.

import { types } from "node:util";

/** Stands for a value that only the port's code could give. A sketch shows any symbol as unknown. */
export const UNSEEN = Symbol("unseen");

const BUILT_IN_GETTERS = new Set<unknown>([
  Object.getOwnPropertyDescriptor(Map.prototype, "size")?.get,
  Object.getOwnPropertyDescriptor(Set.prototype, "size")?.get,
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), "length")?.get,
]);

/** Throws for an object, since arithmetic on it would call its `valueOf`. */
export function primitive(value: unknown): unknown {
  if (value === UNSEEN || Object(value) === value) throw new TypeError("no primitive");
  return value;
}

export function peek(owner?: unknown, key?: unknown): unknown {
  if (owner === UNSEEN || owner === undefined || owner === null) return UNSEEN;
  if (key === UNSEEN || Object(key) === key) return UNSEEN;
  for (let at = Object(owner); at; at = Object.getPrototypeOf(at)) {
    if (types.isProxy(at)) return UNSEEN;
    const found = Object.getOwnPropertyDescriptor(at, key as PropertyKey);
    if (found) return BUILT_IN_GETTERS.has(found.get) ? found.get?.call(owner) : found.get ? UNSEEN : found.value;
  }
  return undefined;
}

/** Whether any use of the object may run a trap. */
export function hasProxy(value: object): boolean {
  for (let at = value; at; at = Object.getPrototypeOf(at)) if (types.isProxy(at)) return true;
  return false;
}

/** The first items of an array, a typed array or a set, whatever a subclass has overridden. */
export function itemsOf(value: object, most = Number.POSITIVE_INFINITY): unknown[] {
  if (value instanceof Set) return Array.from(Set.prototype.values.call(value)).slice(0, most);
  const list = value as unknown[];
  const items: unknown[] = [];
  for (let at = 0, end = Math.min(list.length, most); at < end; at++) items.push(list[at]);
  return items;
}

/** The entries of a map, or the own fields of another object. */
export function entriesOf(value: object): [string, unknown][] {
  if (!(value instanceof Map)) return Object.keys(value).map((key) => [key, peek(value, key)]);
  return Array.from(Map.prototype.entries.call(value), ([key, member]) => [keyText(key), member]);
}

function keyText(key: unknown): string {
  if (Object(key) !== key) return String(key);
  return !hasProxy(key as object) && Array.isArray(key) ? itemsOf(key).map(keyText).join() : "[object Object]";
}
