// Runs one case under Node's inspector, and stops in the port as the case's last step calls into it.

import { readFileSync } from "node:fs";
import inspector from "node:inspector";
import { Deferred } from "../core/deferred";
import { type Exports, findExport, ownerOf } from "../core/machine";
import { adopt, answer, type LoadRequest, type RunRequest } from "../core/service";
import { loadInSurroundings } from "../core/surroundings";
import { installGuards } from "./confinement";
import { nodeEventLoop } from "./event-loop";
import { installNodeSurroundings } from "./surroundings";

interface Job {
  load: LoadRequest;
  run: RunRequest;
  port: number;
}

const LOOPBACK = "127.0.0.1";
const { load, run, port }: Job = JSON.parse(readFileSync(process.argv[2] as string, "utf8"));
const { binding } = run.batch;
const commands = run.batch.cases[0]?.[1] ?? [];
const session = new inspector.Session();
/** What the port's class or factory last made. */
let built: object | undefined;

/** A method may be a field of the object, so the object itself is needed. */
function noting(bundle: Exports): Exports {
  if (load.isModule) return bundle;
  const found = findExport(bundle, load.name);
  if (binding?.kind !== "class" && !/^class\b/.test(Function.prototype.toString.call(found))) return bundle;
  if (binding?.kind !== "class" && found.prototype?.step) return bundle;
  const keep = (made: object) => {
    built ??= made;
    return made;
  };
  const maker = new Proxy(found, {
    construct: (target, values) => keep(Reflect.construct(target, values)),
    apply: (target, self, values) => keep(Reflect.apply(target, self, values) as object),
  });
  // A proxy doesn't read as a class, so one whose step is a field must be told by its prototype.
  if (binding?.kind !== "class") Object.assign(found.prototype ?? {}, { step() {} });
  return { ...bundle, crosshostPort: { [load.name]: maker } };
}

function memberOf(owners: object[], name: string): unknown {
  for (let level = ownerOf(owners, name); level; level = Object.getPrototypeOf(level)) {
    const { get, value } = Object.getOwnPropertyDescriptor(level, name) ?? {};
    // A module's exports are getters too, but not the user's.
    if (get || value) return load.isModule ? Reflect.get(level, name) : (get ?? value);
  }
  return undefined;
}

/** The function of the port's that the last step calls. */
function callee(bundle: Exports): unknown {
  const { call } = Object(commands.at(-1));
  const module = bundle.crosshostPort as Exports;
  if (load.isModule)
    return memberOf(load.name === "default" ? [module, Object(module.default)] : [Object(module[load.name])], call);
  const found = findExport(bundle, load.name);
  if (!commands.length) return found;
  if (binding?.kind === "class") return memberOf([Object(built), found], call);
  return memberOf([built ?? Object(found.prototype)], "step") ?? found;
}

function breakIn(target: unknown): void {
  if (typeof target !== "function") {
    console.error("The port has no function that this step calls, so there is nowhere to stop.");
    return;
  }
  Object.assign(globalThis, { crosshostCallee: target });
  // On this thread, each answer comes at once.
  session.connect();
  session.post("Debugger.enable");
  session.post("Runtime.evaluate", { expression: "crosshostCallee" }, (_, { result }) => {
    session.post("Debugger.setBreakpointOnFunctionCall", { objectId: result.objectId }, (_, set) => {
      // A recursive function must not stop again at each call.
      session.once("Debugger.paused", () => session.post("Debugger.removeBreakpoint", set));
    });
  });
}

inspector.open(port, LOOPBACK);
if (!inspector.url()) inspector.open(0, LOOPBACK);
inspector.waitForDebugger();
installGuards();
installNodeSurroundings();
const deferred = new Deferred(nodeEventLoop());
const bundle = await loadInSurroundings(() => import(load.url));
adopt(load.suite, { bundle: noting(bundle), name: load.name, defers: load.defers, isRewritten: false });
await answer(run, 0, (step) => step === commands.length && breakIn(callee(bundle)), deferred);
// Node would wait for the debugger to leave.
inspector.close();
process.exit(0);
