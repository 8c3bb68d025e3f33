// A variable's value, small and loose enough to hold against the reference's: the twin of worker/tracing/sketch.py.

import { decimalText } from "../core/codecs";
import { entriesOf, hasProxy, itemsOf, peek } from "./peek";

export const UNKNOWN = { "#": "?" };
const [MAX_ITEMS, MAX_PARTS, MAX_DEPTH, MAX_TEXT] = [60, 250, 4, 200];

export function sketch(value: unknown, depth = 0, room = { parts: MAX_PARTS }): unknown {
  if (value === null || typeof value === "boolean") return value;
  if (value === undefined) return { "#": "undefined" };
  if (typeof value === "string") return value.slice(0, MAX_TEXT).replace(/\p{Cs}/gu, "\ufffd");
  if (typeof value === "number" || typeof value === "bigint") {
    if (Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER) return Number(value);
    return { "#": String(Number.isFinite(value) ? BigInt(value) : value).slice(0, MAX_TEXT) };
  }
  if (typeof value !== "object" || hasProxy(value)) return UNKNOWN;
  const decimal = decimalText(value as Record<string, unknown>);
  if (decimal !== undefined) return sketch(Number(decimal));
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind === "Temporal.PlainDate") return String(value);
  if (value instanceof Date) {
    const text = new Date(Date.prototype.getTime.call(value)).toJSON();
    return text?.replace(/(T00:00:00.000)?Z$/, "") ?? { "#": "Invalid Date" };
  }
  if (depth >= MAX_DEPTH || room.parts <= 0) return UNKNOWN;
  const inner = (member: unknown) => sketch(member, depth + 1, room);
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
    const items = itemsOf(value, MAX_ITEMS);
    room.parts -= items.length;
    return items.map(inner);
  }
  if (value instanceof Set)
    return Number(peek(value, "size")) > MAX_ITEMS ? UNKNOWN : { "#set": itemsOf(value).map(inner) };
  const size = value instanceof Map ? Number(peek(value, "size")) : Object.keys(value).length;
  // An object of a class may keep all that it has in private fields.
  const isHidden = !size && !(value instanceof Map) && value.constructor && value.constructor !== Object;
  if (size > MAX_ITEMS || isHidden || (kind !== "Object" && kind !== "Map")) return UNKNOWN;
  room.parts -= size;
  return Object.fromEntries(entriesOf(value).map(([key, member]) => [key, inner(member)]));
}
