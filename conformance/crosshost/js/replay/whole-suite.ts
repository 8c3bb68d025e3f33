// Why a suite's agreement would prove nothing: the twin of check/caveats.py and check/whole_suite.py.

import { NO_TWIN, REFUSED } from "../core/confinement";
import { covers, isTag, numberOf, type Rule } from "../core/rules";
import { digestOf, type Entry, type Golden, recordedFrames } from "./golden-file";
import type { Excuses } from "./known";
import type { Settings } from "./settings";

const PLAUSIBLE_BOUND = 10;
/** What a golden file holds as the raised class of a call that the reference did not run, and why it didn't. */
const NOT_RUN = new Map<string, string>([
  [NO_TWIN, "the port had no such function when the case was recorded"],
  [REFUSED, "it tried to write a file, start a process or open a connection"],
]);

/** The function or method that a step calls. A constructor and a lone function go by the reference's own name. */
function calleeAt(entry: Entry, step: number, { callee }: Settings): string {
  return Object((entry.port ?? entry).commands[step - 1]).call ?? callee;
}

function* scalars(value: unknown, steps: string[] = []): Generator<[string[], unknown]> {
  const members = value as Record<string, unknown>;
  if (value === null) return;
  if (typeof value !== "object" || (isTag(members) && !("#set" in members))) yield [steps, value];
  else {
    const items = isTag(members) ? (members["#set"] as object) : members;
    for (const [key, member] of Object.entries(items)) yield* scalars(member, [...steps, key]);
  }
}

function someScalar(frames: string[], test: (steps: string[], value: unknown) => boolean): boolean {
  return frames.some((frame) => [...scalars(JSON.parse(frame))].some(([steps, value]) => test(steps, value)));
}

const ignored = (rules: Rule[]) => rules.filter((rule) => rule.kind === "ignore").map((rule) => rule.parts);

function showsAValue(frames: string[], unseen: Rule["parts"][]): boolean {
  return someScalar(frames, (steps) => steps[0] !== "error" && !unseen.some((path) => covers(path, steps)));
}

/** What the golden file and the rules alone show. */
export function* emptyProofs({ entries, binding }: Golden, settings: Settings): Generator<string> {
  const { rules } = settings;
  const raised = (entry: Entry) => Object.keys(entry.raised ?? {}).length;
  const steps = (entry: Entry) => entry.digests.split(" ").length - 1;
  const exercised = entries.some((entry) => steps(entry))
    ? entries.some((entry) => raised(entry) < steps(entry))
    : entries.some((entry) => !raised(entry));
  if (!exercised) yield entries.length ? "every step raised" : "there is no case";
  const empty = digestOf('{"result":null,"state":null}');
  if (!entries.some((entry) => entry.digests.split(" ").some((digest) => digest !== empty))) {
    yield "no step returned a value, showed a state or raised";
  }
  if (ignored(rules).length && !entries.some((entry) => showsAValue(recordedFrames(entry), ignored(rules)))) {
    yield "the compare rules ignore every value";
  }
  for (const { parts, bounds } of rules) {
    const { abs = 0 } = bounds;
    const exceeds = (steps: string[], value: unknown) =>
      covers(parts, steps) && Math.abs(Number(numberOf(value))) > abs;
    if (abs > PLAUSIBLE_BOUND && !entries.some((entry) => someScalar(recordedFrames(entry), exceeds))) {
      yield `the tolerance for ${parts.map((part) => part ?? "*").join(".")} would accept 0 for every value there`;
    }
  }
  if (binding && binding.kind !== "machine") {
    const [called, returned] = [new Set<string>(), new Set<string>()];
    for (const entry of entries) {
      for (let step = 1; step <= steps(entry); step++) {
        const command = Object((entry.port ?? entry).commands[step - 1]);
        // Waits, assignments and the calls of further objects are no calls of the binding's functions.
        if (!Array.isArray(command) && (!command.call || command.on !== undefined)) continue;
        const name = calleeAt(entry, step, settings);
        called.add(name);
        if (!entry.raised?.[step]) returned.add(name);
      }
    }
    if (binding.kind === "module" || binding.kind === "class") {
      for (const name of Object.keys(binding.calls)) if (!called.has(name)) yield `no case calls ${name}()`;
    }
    for (const name of called)
      if (!returned.has(name) && !binding.calls[name]?.neverReturns) yield `no call of ${name}() returned`;
  }
}

/** Why the case can't be judged, if the golden file holds a call that the reference did not run. */
export function notRunByReference(entry: Entry, settings: Settings): string | undefined {
  for (const [step, raised] of Object.entries(entry.raised ?? {})) {
    const why = NOT_RUN.get(raised);
    if (why) {
      const name = calleeAt(entry, Number(step), settings);
      return `This can't be judged: the reference did not run ${name}() at step ${step}, since ${why}. For what to do, run: crosshost verify`;
    }
  }
  return undefined;
}

/** Whether the known differences left some value of this case to compare. */
export function comparedAValue(entry: Entry, excuses: Excuses, { rules }: Settings): boolean {
  return excuses.paths.some((excused, step) => {
    if (entry.raised?.[step] || (step === 0 && entry.commands.length)) return false;
    if (excused.some(([root]) => root === "error")) return false;
    return !excused.length || showsAValue(recordedFrames(entry).slice(step, step + 1), [...ignored(rules), ...excused]);
  });
}
