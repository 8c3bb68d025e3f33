// The objects that a case names, and assigning to one: the twin of worker/subjects/objects.py.

import { NO_TWIN, refuse } from "./confinement";

type Members = Record<string, unknown>;
/** "own" is the class under test. */
type Kind = "own" | "function" | "nothing" | undefined;

/** The step that was to give a named object threw, or gave nothing. */
class CrosshostUnnamed extends Error {}

/** An object of the port. A reducer replaces its `value`, and every name for the object then has the new one. */
export interface Held {
  value: unknown;
  kind: Kind;
}

export class NamedObjects {
  readonly #byName = new Map<string, Held>();

  forget(): void {
    if (this.#byName.size) this.#byName.clear();
  }

  get all(): ReadonlyMap<string, Held> {
    return this.#byName;
  }

  keep(name: string, held: Held): void {
    this.#byName.set(name, held);
  }

  find(name: string): Held {
    const held = this.#byName.get(name);
    if (held?.value === undefined || held.value === null) throw new CrosshostUnnamed(name);
    return held;
  }

  /** A function has no state to show. */
  addedTo(
    state: Members | null,
    view: (value: unknown) => unknown,
    viewOwn: (own: unknown) => unknown,
  ): Members | null {
    if (!this.#byName.size) return state;
    const shown = [...this.#byName].flatMap(([name, { value, kind }]) =>
      kind === "function" ? [] : [[name, kind === "own" ? viewOwn(value) : view(value)]],
    );
    return shown.length ? { ...state, "#objects": Object.fromEntries(shown) } : state;
  }
}

function descriptorOf(owner: object | null, name: string): PropertyDescriptor | undefined {
  return owner
    ? (Object.getOwnPropertyDescriptor(owner, name) ?? descriptorOf(Object.getPrototypeOf(owner), name))
    : undefined;
}

/** Where a property has no setter, a method such as `setDiscount` may stand for one. */
export function assign(owner: object, [property = "", method = ""]: string[], value: unknown): unknown {
  const [members, found] = [owner as Members, descriptorOf(owner, property)];
  const setter = members[method];
  if (!found?.set && typeof setter === "function") return setter.call(owner, value);
  if (!found?.set && !found?.writable) refuse([NO_TWIN], property);
  members[property] = value;
  return undefined;
}

/** Assigns to an entry or a field of an attribute. Only one that is there tells which of `names` the port reads. */
export function assignWithin(owner: object, attribute: string, names: string[], value: unknown): void {
  const holder = Object((owner as Members)[attribute]) as Members | Map<string, unknown>;
  const name = names.find((one) => (holder instanceof Map ? holder.has(one) : one in holder));
  if (name === undefined) refuse([NO_TWIN], `${attribute}.${names[0]}`);
  else if (holder instanceof Map) holder.set(name, value);
  else assign(holder, [name], value);
}
