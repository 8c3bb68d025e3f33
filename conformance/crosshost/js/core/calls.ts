// A module, an ordinary class or a typed function as a machine: the twin of worker/subjects/.

import { encode, lastText } from "./canonical";
import { awaitedItems, type Libraries, memberOf, reviver, viewer } from "./codecs";
import { NO_TWIN, refuse } from "./confinement";
import {
  type Build,
  boundExport,
  type Exports,
  findExport,
  type Machine,
  machineBuilder,
  namesIn,
  ownerOf,
  receiverOf,
} from "./machine";
import { type Places, withOrder } from "./order";
import { restore } from "./stored";

/** How a function takes its arguments. */
interface Layout {
  /** The names of those that it takes by position. */
  names: string[];
  /** Where its object of options stands, if it has one. */
  options?: number | "last";
  /** Where its result holds mappings whose order counts. */
  ordered?: Places;
  /** Whether the reference is declared to raise always. */
  neverReturns?: true;
}

/** What the reference tells a host of a suite. Commands arrive in the port's own names and order. */
export interface Binding {
  kind: "module" | "class" | "function" | "machine";
  calls: Record<string, Layout>;
  classes: Record<string, string[]>;
  types?: Record<string, string>;
  /** For a class: what its state is read from, and its constructor's layout. */
  observe?: string[];
  built?: Layout;
  /** Where the state holds mappings whose order counts. */
  ordered?: Places;
}

export const LONE_FUNCTION: Binding = { kind: "function", calls: {}, classes: {} };

interface Call {
  call: string;
  args: unknown[];
  /** Set where the layout can't tell, since options follow any number of other arguments. */
  endsInOptions?: true;
}

/** An argument that a call could change: its name, itself, and its text when it was last seen. */
type Watched = [name: string, value: unknown, text: string];
type Members = Record<string, unknown>;
type Class = new (...values: unknown[]) => object;

/** A call of this gives the names that the port has. */
const MEMBERS = "#members";

/** A function whose options have no default needs an object even where Python was given no keyword. */
function withOptions(values: unknown[], layout: Layout | undefined, declared: number): unknown[] {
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

function whenDone(result: unknown, use: (value: unknown) => unknown): unknown {
  if (Object.prototype.toString.call(result) === "[object AsyncGenerator]") {
    return awaitedItems(result as AsyncIterable<unknown>).then(use);
  }
  return typeof (result as PromiseLike<unknown>)?.then === "function"
    ? (result as Promise<unknown>).then(use)
    : use(result);
}

/** Raises MissingExport if the port lacks the class or function itself. */
export function boundPort(bundle: Exports, name: string, binding: Binding): Build {
  const libraries = (bundle.crosshostTypes ?? {}) as Libraries;
  const { kind, calls, classes, observe = [] } = binding;
  const publicOnly = kind !== "machine";
  const view = viewer(libraries, { classes, publicOnly, omitsUndefined: binding.types?.None === "undefined" });
  const construct = (values: unknown[]) => {
    const found = findExport(bundle, name) as unknown as Class;
    const given = withOptions(values, binding.built, found.length);
    // A factory function may stand for the class.
    return found.prototype ? new found(...given) : (found as unknown as (...values: unknown[]) => object)(...given);
  };
  const revive = reviver(libraries, construct);
  // A lone function is a module of one, whose commands are just lists of arguments.
  const [loneName = name] = Object.keys(calls);

  const watch = (args: unknown[], layout: Layout = { names: [] }, endsInOptions = false): Watched[] =>
    changeable(args, layout, endsInOptions).map(([name, value]) => [name, value, textOf(view(value))]);

  /** The arguments that have changed since they were last seen, by name. */
  function changes(watched: Watched[]): [string, unknown][] {
    const changed: [string, unknown][] = [];
    for (const one of watched) {
      const now = view(one[1]);
      const text = textOf(now);
      if (text !== one[2]) changed.push([one[0], now]);
      one[2] = text;
    }
    return changed;
  }

  /** `owners` are where a name is looked for, in order. `given` are the constructor's arguments. */
  function calling(owners: object[], state: () => Members | null, given: Watched[] = []): Machine {
    let watched: Watched[] = [];
    return {
      step(command) {
        const revived = revive(command) as Call | unknown[];
        const { call, args, endsInOptions }: Call = Array.isArray(revived)
          ? { call: loneName, args: revived }
          : revived;
        watched = [];
        if (call === MEMBERS) return namesIn(owners);
        const owner = (ownerOf(owners, call) ?? refuse([NO_TWIN], call)) as Members;
        const [member, layout] = [owner[call], calls[call]];
        const viewed = (result: unknown) => withOrder(view(result), layout?.ordered);
        // A getter or a constant may stand for a function that takes nothing.
        if (typeof member !== "function" && !args.length) return viewed(member);
        watched = watch(args, layout, endsInOptions);
        const method = member as (...values: unknown[]) => unknown;
        const receiver = kind === "module" ? receiverOf(owner, call) : owner;
        return whenDone(method.apply(receiver, withOptions(args, layout, method.length)), viewed);
      },
      snapshot() {
        const [changed, ofConstructor] = [changes(watched), changes(given)];
        if (ofConstructor.length) changed.push(["#constructor", Object.fromEntries(ofConstructor)]);
        return changed.length ? { ...state(), "#arguments": Object.fromEntries(changed) } : state();
      },
    };
  }

  if (kind === "module") {
    const module = (bundle.crosshostPort ?? bundle) as Exports;
    const owners = name === "default" ? [module, Object(module.default)] : [Object(module[name])];
    return () => calling(owners, () => null);
  }
  if (kind === "function") {
    const module = { [loneName]: boundExport(bundle, name) };
    return () => calling([module], () => null);
  }
  if (kind === "class") {
    const statics = findExport(bundle, name);
    return (spec) => {
      const args = revive(spec) as unknown[];
      const given = watch(args, binding.built);
      const instance = construct(args);
      const state = () => Object.fromEntries(observe.map((key) => [key, view(memberOf(instance, key))]));
      return calling([instance, statics], () => withOrder(state(), binding.ordered), given);
    };
  }
  const build = machineBuilder(bundle, name);
  return (spec) => {
    const machine = build(restore(spec));
    return {
      step: (command) => whenDone(machine.step(restore(command)), view),
      snapshot: () => view(machine.snapshot()),
    };
  };
}
