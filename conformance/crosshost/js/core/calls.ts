// A module, an ordinary class or a typed function as a machine: the twin of worker/subjects/.

import { built, changes, type Layout, type Watched, watch, withOptions } from "./arguments";
import { setTemporalNow } from "./clock";
import { awaitedItems, type Libraries, memberOf, publicNames, reviver, viewer } from "./codecs";
import { NO_CLASS, NO_TWIN, refuse } from "./confinement";
import { details, fieldsOf, noteRows } from "./details";
import { unwrapped } from "./failures";
import {
  type Build,
  boundExport,
  type Exports,
  exportsOf,
  findExport,
  ITERATOR,
  isClass,
  type Machine,
  machineBuilder,
  namesIn,
  ownerOf,
  receiverOf,
} from "./machine";
import { assign, NamedObjects } from "./objects";
import { type Places, withOrder } from "./order";
import { restore } from "./stored";
import { beginCall, FUNCTION, forgetStubs, newStub, type Stubbed } from "./stubs";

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

/** Python can call a static method on an object, where the port needs the class. */
function withItsClass(instance: object): object[] {
  return typeof instance.constructor === "function" && isClass(instance.constructor)
    ? [instance, instance.constructor]
    : [instance];
}

function viewOf(bundle: Exports, binding: Binding | undefined, publicOnly: boolean): (value: unknown) => unknown {
  const shapes = { classes: binding?.classes ?? {}, publicOnly, omitsUndefined: binding?.types?.None === "undefined" };
  return viewer((bundle.crosshostTypes ?? {}) as Libraries, shapes);
}

/** Gives a function that notes the public fields of an error that a step threw. */
export function errorNoter(bundle: Exports, binding: Binding | undefined): (error: unknown) => void {
  const view = viewOf(bundle, binding, true);
  return (error) => {
    if (typeof error !== "object" || error === null) return;
    for (const [name, text] of fieldsOf(error, publicNames(error), view)) details.push([["error", name], text]);
  };
}

/** Raises MissingExport if the port lacks the class or function itself. */
export function boundPort(bundle: Exports, name: string, binding: Binding): Build {
  const libraries = (bundle.crosshostTypes ?? {}) as Libraries;
  const { kind, calls, observe = [] } = binding;
  const view = viewOf(bundle, binding, kind !== "machine");
  const construct = (values: unknown[]) => built(findExport(bundle, name), values, binding.built);
  const stateOf = (instance: object) =>
    withOrder(Object.fromEntries(observe.map((key) => [key, view(memberOf(instance, key))])), binding.ordered);
  const objects = new NamedObjects();
  setTemporalNow(libraries.Temporal);

  /** A class that `types` names, or else one that the port exports. */
  function classNamed(name: string): unknown {
    const converter = libraries.converters?.[name];
    if (typeof converter === "function" && isClass(converter)) return converter;
    const found = (ownerOf(exportsOf(bundle), name) as Members | undefined)?.[name];
    return typeof found === "function" ? found : undefined;
  }

  const revive = reviver(libraries, (tag, content) => {
    if (tag === "#new") return construct(revive(content) as unknown[]);
    if (tag === "#ref") return objects.find(content as string);
    if (tag === "#stubbed") return newStub(content as Stubbed, { revive, view, classNamed });
    if (tag === "#chance") return () => Math.random();
    if (tag !== "#build") return undefined;
    const [name, args, fields] = content as [string, unknown[], unknown];
    const found = classNamed(name);
    return found ? built(found, revive(args) as unknown[]) : (revive(fields) ?? refuse([NO_CLASS], name));
  });
  // A lone function is a module of one, whose commands are just lists of arguments.
  const [loneName = name] = Object.keys(calls);

  /** `owners` are where a name is looked for, in order. `given` are the constructor's arguments. */
  function calling(owners: object[], state: () => Members | null, given: Watched[] = []): Machine {
    let watched: Watched[] = [];
    objects.forget();

    /** Gives the result as it is. */
    function run(command: Command, layout: Layout | undefined): unknown {
      const targets = command.on === undefined ? owners : withItsClass(Object(objects.find(command.on)));
      const args = revive(command.args) as unknown[];
      if (command.set !== undefined) return assign(targets[0] as object, layout?.twins ?? [], args[0]);
      if (command.new !== undefined) {
        watched = watch(view, args, layout, command.endsInOptions);
        if (command.givesOwn) return construct(args);
        return built(classNamed(command.new) ?? refuse([NO_CLASS], command.new), args, layout);
      }
      const [first] = targets as [Members];
      const call = layout?.twins?.find((twin) => namesIn(targets).includes(twin)) ?? (command.call as string);
      if (call === ITERATOR) return Array.from(first as unknown as Iterable<unknown>);
      const isItself = call === "__call__" && typeof first === "function";
      const owner = (isItself ? first : (ownerOf(targets, call) ?? refuse([NO_TWIN], call))) as Members;
      const member = isItself ? first : owner[call];
      // A getter or a constant may stand for a function that takes nothing.
      if (typeof member !== "function" && !args.length) return member;
      watched = watch(view, args, layout, command.endsInOptions);
      const method = member as (...values: unknown[]) => unknown;
      const receiver = kind === "module" && targets === owners ? receiverOf(owner, call) : owner;
      return method.apply(receiver, withOptions(args, layout, method.length));
    }

    return {
      step(stored) {
        const command = (Array.isArray(stored) ? { call: loneName, args: stored } : stored) as Command;
        // One that could not be put into the port's terms says why.
        if ("#unfit" in command) revive(command);
        watched = [];
        if (command.call === MEMBERS) return namesIn(owners);
        beginCall();
        if (kind !== "class") forgetStubs();
        const layout = command.layout ?? calls[command.call as string];
        const keep = (result: unknown) => {
          if (command.as !== undefined) objects.keep(command.as, result, command.givesOwn ? "own" : layout?.gives);
        };
        const viewed = (returned: unknown) => {
          const result = layout?.fails ? unwrapped(returned, layout.fails) : returned;
          keep(result);
          if (command.call === undefined || layout?.gives === "nothing") return null;
          if (layout?.gives === "function" && typeof result === "function") return FUNCTION;
          noteRows(result);
          return withOrder(view(result), layout?.ordered);
        };
        try {
          const result = run(command, layout);
          keep(null);
          return whenDone(result, viewed);
        } catch (error) {
          keep(null);
          throw error;
        }
      },
      snapshot() {
        const [changed, ofConstructor] = [changes(view, watched), changes(view, given)];
        if (ofConstructor.length) changed.push(["#constructor", Object.fromEntries(ofConstructor)]);
        const shown = objects.addedTo(state(), view, stateOf);
        return changed.length ? { ...shown, "#arguments": Object.fromEntries(changed) } : shown;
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
      const given = watch(view, args, binding.built);
      const instance = construct(args);
      return calling([instance, statics], () => stateOf(instance), given);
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
