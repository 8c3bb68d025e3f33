// Where the port has the twin of a function, a method or a property: the twin of worker/subjects/shapes.py.
//
// A twin is the function that `calls.NAME.port` names, or else a member of the object or module. If the constructor
// itself has a `port`, the object may be any value, so an export that takes it first may stand for a member too:
// `Version("1.0") < other` is `lt(valid("1.0"), other)`.

import type { Layout } from "./arguments";
import { NO_TWIN, refuse } from "./confinement";
import {
  type Exports,
  exportsOf,
  ITERATOR,
  isClass,
  namesIn,
  ownerOf,
  receiverOf,
  routedTo,
  routesOf,
} from "./machine";
import { assign, assignWithin, type Held } from "./objects";

type Members = Record<string, unknown>;

/** A member of the port, its `this`, and what it gets before the call's own arguments. */
export interface Twin {
  member: unknown;
  receiver?: unknown;
  leading: unknown[];
}

const isObject = (value: unknown): value is object => Object(value) === value;
const isCollection = (value: unknown) => Array.isArray(value) || value instanceof Map || value instanceof Set;

/** Python can call a static method on an object, where the port needs the class. */
function withItsClass(instance: object): object[] {
  return typeof instance.constructor === "function" && isClass(instance.constructor)
    ? [instance, instance.constructor]
    : [instance];
}

function memberIn(owners: object[], names: string[]): Twin | undefined {
  const name = names.length > 1 ? names.find((one) => namesIn(owners).includes(one)) : names[0];
  const [first] = owners;
  if (name === ITERATOR && first && Symbol.iterator in first)
    return { member: Array.from, receiver: Array, leading: [first] };
  if (name === "__call__" && typeof first === "function") return { member: first, receiver: first, leading: [] };
  const owner = name === undefined ? undefined : (ownerOf(owners, name) as Members | undefined);
  return owner && { member: owner[name as string], receiver: owner, leading: [] };
}

export class Twins {
  readonly #bundle: Exports;
  readonly #name: string;
  /** Where the functions of the module are, or the static methods of the class. */
  readonly #owners: object[];
  /** Where the functions are that take the object first. Empty unless the constructor has a `port`. */
  readonly #free: object[];

  constructor(bundle: Exports, name: string, owners: object[], hasFreeFunctions = false) {
    [this.#bundle, this.#name, this.#owners] = [bundle, name, owners];
    this.#free = hasFreeFunctions ? exportsOf(bundle, name) : [];
  }

  /** The names that a step may call, with each `port` under `calls` that exists. */
  names(held: Held | undefined): string[] {
    const routes = Object.values(routesOf(this.#bundle)).filter((route) => routedTo(this.#bundle, this.#name, route));
    return [
      ...namesIn([...(held ? this.#ownersOf(held) : this.#owners), ...this.#free]),
      ...routes.map((one) => one.port),
    ];
  }

  /** The function that `calls` names under this key. */
  routed(key: string, leading: unknown[] = []): Twin {
    const route = routesOf(this.#bundle)[key];
    const found = (route && routedTo(this.#bundle, this.#name, route)) ?? refuse([NO_TWIN], route?.port ?? key);
    return { ...found, leading };
  }

  ofFunction(name: string, layout: Layout | undefined): Twin {
    if (layout?.route)
      return this.routed(layout.route, routesOf(this.#bundle)[layout.route]?.file ? [this.#module()] : []);
    const twin = memberIn(this.#owners, [name]) ?? refuse([NO_TWIN], name);
    return { ...twin, receiver: receiverOf(twin.receiver as Exports, name) };
  }

  ofMethod(held: Held, name: string, layout: Layout | undefined): Twin {
    const [names, leading] = [layout?.twins ?? [name], layout?.isStatic ? [] : [held.value]];
    if (layout?.route) return this.routed(layout.route, leading);
    const own = memberIn(this.#ownersOf(held), names);
    // An array's own `filter` or `at` is less likely the twin than an export of that name.
    if (typeof own?.member === "function" && !isCollection(held.value)) return own;
    return this.#freeFunction(held, names, leading) ?? own ?? refuse([NO_TWIN], name);
  }

  ofSetter(held: Held, layout: Layout | undefined): Twin {
    if (layout?.route) return this.routed(layout.route, [held.value]);
    const [names, within] = [layout?.twins ?? [], layout?.within];
    if (within !== undefined) {
      return { member: (value: unknown) => assignWithin(Object(held.value), within, names, value), leading: [] };
    }
    const member = (value: unknown) => assign(Object(held.value), names, value);
    return this.#freeFunction(held, names.slice(1), [held.value]) ?? { member, leading: [] };
  }

  /** Undefined where the attribute is simply read from the object. */
  ofAttribute(held: Held, name: string, layout: Layout | undefined): Twin | undefined {
    if (layout?.route) return this.routed(layout.route, [held.value]);
    if (!this.#free.length || (isObject(held.value) && ownerOf([held.value], name))) return undefined;
    return this.#freeFunction(held, layout?.twins ?? [name], [held.value]);
  }

  #ownersOf({ value, kind }: Held): object[] {
    if (kind !== "own") return withItsClass(Object(value));
    return [...(isObject(value) ? withItsClass(value) : []), ...this.#owners];
  }

  #freeFunction(held: Held, names: string[], leading: unknown[]): Twin | undefined {
    const twin = held.kind === "own" ? memberIn(this.#free, names) : undefined;
    return typeof twin?.member === "function" ? { ...twin, leading } : undefined;
  }

  /** The port as one object, whichever file or default export has each name. */
  #module(): object {
    const owners = exportsOf(this.#bundle, this.#name);
    if (this.#name !== "default" && !this.#bundle.crosshostFurther) return owners[0] as object;
    const ownerOfKey = (key: string | symbol) => ownerOf(owners, String(key)) as Members | undefined;
    return new Proxy(
      {},
      { get: (_, key) => ownerOfKey(key)?.[String(key)], has: (_, key) => Boolean(ownerOfKey(key)) },
    );
  }
}
