// Puts a frame together from its changes. values/changes.py writes them, and describes them.

export type Changes = Record<string, unknown>;

const isContainer = (value: unknown): value is Changes => typeof value === "object" && value !== null;

function inPlaceOf(member: unknown, change: unknown): unknown[] {
  if (Array.isArray(change)) return change;
  return [isContainer(change) ? withChanges(member, change) : change];
}

function withChanges(old: unknown, changes: Changes): unknown {
  if (!isContainer(old)) throw new RangeError("only an object or a list has changes");
  if (Array.isArray(old)) {
    const places: unknown[][] = [...old.map((item) => [item]), []];
    for (const [index, change] of Object.entries(changes)) {
      if (!/^(?:0|[1-9]\d*)$/.test(index) || Number(index) > old.length) throw new RangeError("no such index");
      places[Number(index)] = inPlaceOf(old[Number(index)], change);
    }
    return places.flat();
  }
  const members = new Map(Object.entries(old));
  for (const [key, change] of Object.entries(changes)) {
    const values = inPlaceOf(members.get(key), change);
    if (values.length === 1) members.set(key, values[0]);
    else if (values.length || !members.delete(key)) throw new RangeError("no such key");
  }
  return Object.fromEntries(members);
}

/** Gives each frame's canonical text in turn, from that text or from the frame's changes. */
export class FrameBuilder {
  #text = "null";
  #frame: unknown;
  /** Most of a frame is shared with the one before, and so is written only once. */
  readonly #texts = new WeakMap<object, string>();

  /** Throws if the changes don't fit the frame before. */
  next(stored: string | Changes): string {
    this.#frame = typeof stored === "string" ? undefined : withChanges(this.#frame ?? JSON.parse(this.#text), stored);
    this.#text = typeof stored === "string" ? stored : this.#write(this.#frame);
    return this.#text;
  }

  #write(value: unknown): string {
    if (!isContainer(value)) return JSON.stringify(value);
    const member = (key: string) => `${JSON.stringify(key)}:${this.#write(value[key])}`;
    const text =
      this.#texts.get(value) ??
      (Array.isArray(value)
        ? `[${value.map((item) => this.#write(item))}]`
        : `{${Object.keys(value).sort().map(member)}}`);
    this.#texts.set(value, text);
    return text;
  }
}
