// Whole values, for comparing a call's inputs and results: the twin of worker/tracing/snapshot.py, which explains them.

import { entriesOf, hasProxy, itemsOf, peek } from "./peek";
import { sketch, UNKNOWN } from "./sketch";

const [MAX_DEPTH, SHORT_TEXT, CONTAINER_COST] = [40, 60, 10];

export class Snapshots {
  readonly table: unknown[] = [];
  /** How much more may be looked at. */
  room: number;
  private readonly places = new Map<string, [number]>();

  constructor(room: number) {
    this.room = room;
  }

  /** One for each value. Without `isDeep`, a container is unknown. */
  take(values: unknown[], isDeep: boolean): unknown[] {
    const seen = new Map<object, unknown>();
    return values.map((value) => {
      try {
        return this.of(value, isDeep ? 0 : MAX_DEPTH, seen);
      } catch {
        return this.stored(UNKNOWN);
      }
    });
  }

  private stored(entry: unknown): [number] {
    const text = JSON.stringify(entry);
    let place = this.places.get(text);
    if (!place) {
      place = [this.table.push(entry) - 1];
      this.places.set(text, place);
    }
    return place;
  }

  private of(value: unknown, depth: number, seen: Map<object, unknown>): unknown {
    if (typeof value === "string") {
      const text = value.replace(/\p{Cs}/gu, "\ufffd");
      return text.length > SHORT_TEXT ? this.stored(text) : text;
    }
    const scalar = sketch(value, Number.POSITIVE_INFINITY);
    if (typeof scalar !== "object" || scalar === null) return scalar;
    if (scalar !== UNKNOWN || typeof value !== "object" || !value || value === UNKNOWN) return this.stored(scalar);
    if (!seen.has(value)) {
      // A value that holds itself is unknown within itself.
      seen.set(value, this.stored(UNKNOWN));
      if (depth < MAX_DEPTH && this.room > 0) seen.set(value, this.stored(this.entry(value, depth, seen)));
    }
    return seen.get(value);
  }

  private entry(value: object, depth: number, seen: Map<object, unknown>): unknown {
    if (hasProxy(value)) return UNKNOWN;
    const inner = (member: unknown) => this.of(member, depth + 1, seen);
    const isList = Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
    if (isList || value instanceof Set) {
      this.room -= CONTAINER_COST + Number(peek(value, isList ? "length" : "size"));
      if (this.room < 0) return UNKNOWN;
      const items = itemsOf(value).map(inner);
      return isList ? items : { "#set": items };
    }
    const isMap = value instanceof Map;
    if (!isMap && Object.prototype.toString.call(value) !== "[object Object]") return UNKNOWN;
    const members = entriesOf(value);
    // An object of a class may keep all that it has in private fields.
    if (!members.length && !isMap && value.constructor && value.constructor !== Object) return UNKNOWN;
    this.room -= CONTAINER_COST + members.length;
    return { "#map": members.flatMap(([key, member]) => [key, inner(member)]) };
  }
}
