// What a page's crosshostMount returns, as a machine that takes a case's commands and shows its state as a port does.
//
// The page holds the object under test. The suite's own port only prepares arguments, reads what is observed, and
// holds any further objects. So for `game.apply({"type": "tick"})` against a reducer, `step` gets `{type: "tick"}`.

import { withOptions } from "../core/arguments";
import { type Binding, boundPort, type StandIn, viewOf } from "../core/calls";
import { type Exports, routesOf } from "../core/machine";
import type { Held } from "../core/objects";
import { restore } from "../core/stored";
import { splitNow } from "../core/surroundings";

type Deliver = (command: unknown) => unknown;

export interface Hooks {
  snapshot(): unknown;
  step?: Deliver;
  locate?: Deliver;
}

export interface Mounted {
  hooks: Hooks;
  /** Takes a command in the port's terms. If it is for the page, `deliver` gets it in the page's. */
  step(stored: unknown, deliver: Deliver): unknown;
  /** A promise only if the page's snapshot is one, since waiting takes longer than most steps. */
  state(): unknown;
}

/** A case's spec as it is written, and as the port takes it. */
export interface Specs {
  written: unknown;
  port: unknown;
}

/** The page does not offer what it must. The message follows "The page failed: ". */
export class UnfitPage extends Error {}

/** A module with top-level await may still be starting once the page has loaded. */
const TRIES_FOR_MOUNT = 100;
const { setTimeout } = window;

export async function mountDefined(hasFailed = () => false): Promise<void> {
  for (let tries = 0; tries < TRIES_FOR_MOUNT && !("crosshostMount" in window) && !hasFailed(); tries++) {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

/** A dialog would stop the page until someone answers it. */
export function answerDialogs(): void {
  Object.assign(window, { alert() {}, confirm: () => true });
}

export const isPromise = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown>)?.then === "function";

function onceRead(hooks: Hooks, use: (snapshot: unknown) => unknown): unknown {
  const read = hooks.snapshot();
  return isPromise(read) ? read.then(use) : use(read);
}

async function callMount(written: unknown, args: unknown[]): Promise<Hooks> {
  const { crosshostMount } = window as { crosshostMount?: unknown };
  if (localStorage.length) localStorage.clear();
  if (sessionStorage.length) sessionStorage.clear();
  if (typeof crosshostMount !== "function") throw new UnfitPage("it defines no function window.crosshostMount");
  const returned = await crosshostMount(restore(splitNow(written)[1]), args);
  if (typeof returned === "function") return { snapshot: returned };
  const has = (name: string) => typeof returned?.[name] === "function";
  if (!has("snapshot") || !has("step") || (returned.locate !== undefined && !has("locate"))) {
    throw new UnfitPage(
      "its crosshostMount must return a function that gives the snapshot, or the functions { snapshot, step }",
    );
  }
  return {
    snapshot: () => returned.snapshot(),
    step: returned.step.bind(returned),
    locate: returned.locate?.bind(returned),
  };
}

export async function mountPage(
  port: Exports,
  name: string,
  binding: Binding | undefined,
  specs: Specs,
): Promise<Mounted> {
  if (binding?.kind === "class") return mountObject(port, name, binding, specs);
  const hooks = await callMount(specs.written, [restore(specs.port)]);
  const view = binding && hooks.step ? viewOf(port, binding, false, true) : (value: unknown) => value;
  return {
    hooks: binding && binding.kind !== "machine" ? { snapshot: hooks.snapshot } : hooks,
    step: (stored, deliver) => deliver(restore(stored)),
    state: () => onceRead(hooks, view),
  };
}

async function mountObject(port: Exports, name: string, binding: Binding, specs: Specs): Promise<Mounted> {
  const main: Held = { value: undefined, kind: "own" };
  const [reducer, ...others] = Object.values(binding.calls).filter((layout) => layout.returns);
  const takesActions = reducer?.names.length === 1 && !others.length;
  let [args, deliver]: [unknown[], Deliver] = [[], () => {}];
  const standIn: StandIn = {
    build(given) {
      args = given;
      return main;
    },
    receiverOf(call, layout) {
      // Beside a reducer, any other function only reads the state.
      if (layout?.isStatic || (binding.reduces && !layout?.returns)) return undefined;
      const [own, names] = [Object(main.value), layout?.twins ?? [call]];
      const member = names.find((one) => one in own);
      const route = layout?.route ? routesOf(port)[layout.route]?.port.replace(/.*:/, "") : undefined;
      // A property, a static method or an iterator is reached on the page's own object.
      const isStatic = own.constructor !== Object && Object.hasOwn(Object(own.constructor), call);
      const isMethod = member ? typeof own[member] === "function" : !call.startsWith("__") && !isStatic;
      if (!route && !layout?.returns && !isMethod) return undefined;
      return (given) => {
        const values = withOptions(given, layout, (member && !route && own[member]?.length) || 0);
        return deliver(
          takesActions && layout === reducer ? values[0] : { call: route ?? member ?? names[0], args: values },
        );
      };
    },
  };
  const machine = boundPort(port, name, binding, standIn)(specs.port);
  const hooks = await callMount(specs.written, args);
  if (hooks.step) main.value = await hooks.snapshot();
  return {
    hooks,
    step(stored, to) {
      deliver = to;
      return machine.step(stored);
    },
    state: () =>
      onceRead(hooks, (value) => {
        main.value = value;
        return hooks.step ? withoutArguments(machine.snapshot()) : value;
      }),
  };
}

/** What a call did to its arguments is no part of a page's state. */
export function withoutArguments(state: unknown): unknown {
  if (typeof state !== "object" || state === null || !("#arguments" in state)) return state;
  const { "#arguments": _, ...rest } = state;
  return rest;
}
