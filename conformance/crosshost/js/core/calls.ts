// A module, an ordinary class or a typed function as a machine: the twin of worker/subjects/.

import { built, changes, type Layout, type Watched, watch, withOptions } from "./arguments";
import { frameless, wrapped } from "./checkpoint";
import { setTemporalNow } from "./clock";
import { awaitedItems, type Libraries, memberOf, publicNames, reviver, viewer } from "./codecs";
import { NO_CLASS, refuse } from "./confinement";
import { details, fieldsOf, noteRows } from "./details";
import { unwrapped } from "./failures";
import {
  type Build,
  boundExport,
  type Exports,
  exportsOf,
  findExport,
  furtherExports,
  isClass,
  type Machine,
  machineBuilder,
  ownerOf,
} from "./machine";
import { type Held, NamedObjects } from "./objects";
import { type Places, withOrder } from "./order";
import { changeFinder, stateAndValue } from "./reducers";
import { type Twin, Twins } from "./routes";
import { restore } from "./stored";
import { beginCall, FUNCTION, forgetStubs, newStub, type Stubbed } from "./stubs";

/** What the reference tells a host of a suite. Commands arrive in the port's own names and order. */
export interface Binding {
  kind: "module" | "class" | "function" | "machine";
  calls: Record<string, Layout>;
  classes: Record<string, string[]>;
  types?: Record<string, string>;
  /** Whether a Uint8Array stands for a NumPy array, and not for bytes. */
  bytesAsList?: true;
  /** For a class: what its state is read from, and its constructor's layout. */
  observe?: string[];
  built?: Layout;
  /** Where the state holds mappings whose order counts. */
  ordered?: Places;
  /** Of what is observed, those members that are not simply read. */
  getters?: Record<string, Layout>;
  /** The constructors of further classes that `calls` describes, by class. */
  constructors?: Record<string, Layout>;
  /** Whether some method is a reducer. It can't change the constructor's arguments, so those are not watched. */
  reduces?: true;
}

export const LONE_FUNCTION: Binding = { kind: "function", calls: {}, classes: {} };

/** It has one of `call`, `set` and `new`. */
interface Command {
  call?: string;
  set?: string;
  new?: string;
  args: unknown[];
  on?: string;
  as?: string;
  /** Whether the result is an object of the class under test. */
  givesOwn?: true;
  /** For what the binding doesn't list. */
  layout?: Layout;
  /** Set where the layout can't tell, since options follow any number of other arguments. */
  endsInOptions?: true;
}

/** A page that holds the object under test in the port's place: see browser/hooks.ts. */
export interface StandIn {
  build(args: unknown[]): Held;
  /** What takes the arguments of this call of the object, if the page does. */
  receiverOf(call: string, layout: Layout | undefined): ((args: unknown[]) => unknown) | undefined;
}

type Members = Record<string, unknown>;

/** A call of this gives the names that the port has. */
const MEMBERS = "#members";

function whenDone(result: unknown, use: (value: unknown) => unknown): unknown {
  if (Object.prototype.toString.call(result) === "[object AsyncGenerator]") {
    return awaitedItems(result as AsyncIterable<unknown>).then(use);
  }
  return typeof (result as PromiseLike<unknown>)?.then === "function"
    ? (result as Promise<unknown>).then(use)
    : use(result);
}

/** For a debugger: it is told of each function of the port just before that is called. */
export const callWatcher: { before?: (callee: unknown) => void } = {};

function called({ member, receiver, leading }: Twin, args: unknown[], layout: Layout | undefined): unknown {
  // A getter or a constant may stand for a function that takes nothing.
  if (typeof member !== "function" && !args.length) return member;
  const method = member as (...values: unknown[]) => unknown;
  return method.apply(receiver, [...leading, ...withOptions(args, layout, method.length - leading.length)]);
}

/** The value, with `use` applied at one place in it. A null step stands for every member. */
function mappedAt(value: unknown, [step, ...rest]: Places[number], use: (found: unknown) => unknown): unknown {
  if (step === undefined) return use(value);
  if (typeof value !== "object" || value === null) return value;
  const mapped = (member: unknown, key: unknown) =>
    step === null || String(step) === String(key) ? mappedAt(member, rest, use) : member;
  if (value instanceof Map) return new Map(Array.from(value, ([key, member]) => [key, mapped(member, key)]));
  if (value instanceof Set) return new Set(Array.from(value, mapped));
  if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, mapped);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, mapped(member, key)]));
}

export function viewOf(
  bundle: Exports,
  binding: Binding | undefined,
  publicOnly: boolean,
  isMinified = false,
): (value: unknown) => unknown {
  const shapes = { classes: binding?.classes ?? {}, publicOnly, omitsUndefined: binding?.types?.None === "undefined" };
  return viewer((bundle.crosshostTypes ?? {}) as Libraries, {
    ...shapes,
    isMinified,
    bytesAsList: binding?.bytesAsList,
  });
}

/** Gives a function that notes the public fields of an error that a step threw. */
export function errorNoter(bundle: Exports, binding: Binding | undefined): (error: unknown) => void {
  const view = viewOf(bundle, binding, true);
  return (error) => {
    if (typeof error !== "object" || error === null) return;
    for (const [name, text] of fieldsOf(error, publicNames(error), view)) details.push([["error", name], text]);
  };
}

/** Where the functions of a module are looked for, or the static methods of a class. */
function ownersOf(bundle: Exports, name: string, { kind, calls, built }: Binding): object[] {
  if (kind === "function") return [{ [Object.keys(calls)[0] ?? name]: boundExport(bundle, name) }];
  if (kind === "class") return built?.route ? [] : [findExport(bundle, name)];
  const owners = exportsOf(bundle, name);
  return name === "default" ? owners : [...owners.slice(0, 1), ...furtherExports(bundle)];
}

/** Raises MissingExport if the port lacks the class or function itself. */
export function boundPort(bundle: Exports, name: string, binding: Binding, page?: StandIn): Build {
  const libraries = (bundle.crosshostTypes ?? {}) as Libraries;
  const { kind, calls, observe = [] } = binding;
  const view = viewOf(bundle, binding, kind !== "machine", Boolean(page));
  const twins = new Twins(bundle, name, ownersOf(bundle, name, binding), Boolean(binding.built?.route));
  const objects = new NamedObjects();
  setTemporalNow(libraries.Temporal);

  /** A class that `types` names, or else one that the port exports. */
  function classNamed(name: string): unknown {
    const converter = libraries.converters?.[name];
    if (typeof converter === "function" && isClass(converter)) return converter;
    const found = (ownerOf(exportsOf(bundle), name) as Members | undefined)?.[name];
    return typeof found === "function" ? found : undefined;
  }

  /** `className` is that of a further class. Gives undefined if the port has none of that name. */
  function constructorOf(layout: Layout | undefined, className?: string): ((args: unknown[]) => unknown) | undefined {
    const routed = layout?.route ? twins.routed(layout.route) : undefined;
    const found = routed?.member ?? (className === undefined ? findExport(bundle, name) : classNamed(className));
    if (!found) return undefined;
    return (args) => {
      callWatcher.before?.(found);
      return built(found, args, layout, routed?.receiver);
    };
  }

  const construct = (args: unknown[]) => constructorOf(binding.built)?.(args);

  function attributeOf(value: unknown, key: string): unknown {
    const layout = binding.getters?.[key];
    const twin = twins.ofAttribute({ value, kind: "own" }, key, layout);
    const plain = () => (twin ? called(twin, [], layout) : memberOf(Object(value), key));
    const read = () => (layout?.fails ? unwrapped(plain(), layout.fails) : plain());
    return withOwn(twin || layout?.fails ? memberOf({ [key]: read }, key) : plain(), layout);
  }

  function stateOf(value: unknown): unknown {
    if (value === undefined || value === null) return null;
    return withOrder(Object.fromEntries(observe.map((key) => [key, attributeOf(value, key)])), binding.ordered);
  }

  /** The twin of `_state_of_result` in worker/subjects/instance.py. */
  function isOwn(result: unknown, target: Held | undefined): boolean {
    if (Object(result) !== result || Object(target?.value) !== target?.value) return false;
    const isAlike = Object.getPrototypeOf(result) === Object.getPrototypeOf(target?.value);
    return result === target?.value || (isAlike && observe.length > 0);
  }

  /** The view of a value, in which a plain value that stands for an object shows what is observed of it. */
  function withOwn(value: unknown, layout: Layout | undefined): unknown {
    if (!layout?.own || Object(value)["#raised"]) return view(value);
    const states: unknown[] = [];
    const marked = layout.own.reduce(
      (whole, place) => mappedAt(whole, place, (own) => states.push(stateOf(own))),
      value,
    );
    // A state is viewed already, so its number stands in for it while the rest is viewed.
    return layout.own.reduce((whole, place) => mappedAt(whole, place, (at) => states[Number(at) - 1]), view(marked));
  }

  const revive = reviver(libraries, (tag, content) => {
    if (tag === "#new") return construct(revive(content) as unknown[]);
    if (tag === "#ref") return objects.find(content as string).value;
    if (tag === "#stubbed") return newStub(content as Stubbed, { revive, view, classNamed });
    if (tag === "#chance") return () => Math.random();
    if (tag !== "#build") return undefined;
    const [name, args, fields] = content as [string, unknown[], unknown];
    const make = constructorOf(binding.constructors?.[name], name);
    return make ? make(revive(args) as unknown[]) : (revive(fields) ?? refuse([NO_CLASS], name));
  });
  // A lone function is a module of one, whose commands are just lists of arguments.
  const [loneName = name] = Object.keys(calls);

  /** `main` is the object under test, if there is one. `given` are its constructor's arguments. */
  function calling(main?: Held, given: Watched[] = []): Machine {
    let watched: Watched[] = [];
    let changeOfInput: (() => string | undefined) | undefined;
    objects.forget();

    /** Gives the result as it is. */
    function run(command: Command, layout: Layout | undefined, target: Held | undefined): unknown {
      const args = revive(command.args) as unknown[];
      if (command.set === undefined) watched = watch(view, args, layout, command.endsInOptions);
      if (command.new !== undefined) {
        if (command.givesOwn) return construct(args);
        return (constructorOf(layout, command.new) ?? refuse([NO_CLASS], command.new))(args);
      }
      const call = command.call as string;
      let twin: Twin;
      if (!target) twin = twins.ofFunction(call, layout);
      else twin = command.set === undefined ? twins.ofMethod(target, call, layout) : twins.ofSetter(target, layout);
      if (target && layout?.returns && !frameless.isNow) changeOfInput = changeFinder(target.value);
      callWatcher.before?.(twin.member);
      return called(twin, args, layout);
    }

    const machine: Machine = {
      step(stored) {
        const command = (Array.isArray(stored) ? { call: loneName, args: stored } : stored) as Command;
        // One that could not be put into the port's terms says why.
        if ("#unfit" in command) revive(command);
        [watched, changeOfInput] = [[], undefined];
        if (command.call === MEMBERS) return twins.names(main);
        beginCall();
        if (kind !== "class") forgetStubs();
        const layout = command.layout ?? calls[command.call as string];
        const keep = (held: Held) => command.as !== undefined && objects.keep(command.as, held);
        const heldAs = (value: unknown): Held => ({ value, kind: command.givesOwn ? "own" : layout?.gives });
        const viewed = (returned: unknown, target: Held | undefined) => {
          let result = returned;
          if (target && layout?.returns) [target.value, result] = stateAndValue(returned, layout.returns, layout.fails);
          else if (layout?.fails && command.new === undefined) result = unwrapped(returned, layout.fails);
          // A method that returns its own object gives a further name for it.
          keep(target && layout?.returns === "state" ? target : heldAs(result));
          if (command.call === undefined || layout?.gives === "nothing") return null;
          if (layout?.gives === "function" && typeof result === "function") return FUNCTION;
          if (layout?.mayGiveOwn && isOwn(result, target)) return stateOf(result);
          if (!layout?.own) noteRows(result);
          return withOrder(withOwn(result, layout), layout?.ordered);
        };
        const isOfMain = page && (command.on === undefined || objects.all.get(command.on) === main);
        const member = command.call ?? (layout?.returns && command.set);
        const receive = isOfMain && member && page.receiverOf(member, layout);
        if (receive) {
          keep(heldAs(null));
          const named = (returned: unknown) => keep(main && layout?.returns === "state" ? main : heldAs(returned));
          return whenDone(receive(revive(command.args) as unknown[]), named);
        }
        let [target, result]: [Held | undefined, unknown] = [main, null];
        try {
          if (command.on !== undefined) target = objects.find(command.on);
          result = run(command, layout, target);
        } finally {
          keep(heldAs(null));
        }
        return whenDone(result, (returned) => viewed(returned, target));
      },
      snapshot() {
        const [changed, ofConstructor] = [changes(view, watched), changes(view, given)];
        if (ofConstructor.length) changed.push(["#constructor", Object.fromEntries(ofConstructor)]);
        const place = changeOfInput?.();
        if (place) changed.push(["#state", `the reducer changed its input, at ${place}`]);
        changeOfInput = undefined;
        const shown = objects.addedTo(main ? (stateOf(main.value) as Members | null) : null, view, stateOf);
        return changed.length ? { ...shown, "#arguments": Object.fromEntries(changed) } : shown;
      },
    };
    if (main) wrapped.set(machine, () => [main, given, objects.all]);
    return machine;
  }

  if (kind === "module" || kind === "function") return () => calling();
  if (kind === "class") {
    return (spec) => {
      const args = revive(spec) as unknown[];
      const given = binding.reduces ? [] : watch(view, args, binding.built);
      return calling(page?.build(args) ?? { value: construct(args), kind: "own" }, given);
    };
  }
  const build = machineBuilder(bundle, name);
  return (spec) => {
    const machine = build(restore(spec));
    const viewed: Machine = {
      step: (command) => whenDone(machine.step(restore(command)), view),
      snapshot: () => view(machine.snapshot()),
    };
    wrapped.set(viewed, () => machine);
    return viewed;
  };
}
