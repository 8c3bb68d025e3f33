// What stands in for a callback or a collaborator, and the log of its calls: the twin of worker/surroundings/stubs.py.

import { encode } from "./canonical";

interface Answer {
  value?: unknown;
  /** The name of the class to throw. */
  error?: string;
  /** The digest of the arguments that it is for. */
  when?: number;
}

interface Script {
  /** Python's. */
  name: string;
  answers: Answer[];
  mode: "turns" | "keyed" | "order" | "value";
  isAsync: boolean;
  arity: number | null;
}

export interface Stubbed {
  name: string;
  /** By the port's names. */
  scripts: Record<string, Script>;
}

/** What a stub needs of the port that it is given to. */
export interface Translation {
  revive(stored: unknown): unknown;
  view(value: unknown): unknown;
  classNamed(name: string): unknown;
}

export const FUNCTION = { "#function": true };
const CALL = "__call__";
const ERROR_MESSAGE = "raised by a stub";

/** The calls since the runner last looked. */
export const stubCalls: { to: string; args: unknown[] }[] = [];
export const stubs = new WeakSet<object>();
/** For each parameter, the numbers of the calls that gave it a stub. */
const givenIn = new Map<string, number[]>();
let callNumber = 0;

export function forgetStubs(): void {
  stubCalls.length = 0;
  if (givenIn.size) givenIn.clear();
}

export function beginCall(): void {
  callNumber++;
}

function numbered(name: string): string {
  const calls = givenIn.get(name) ?? [];
  if (calls.at(-1) !== callNumber) givenIn.set(name, [...calls, callNumber]);
  const count = givenIn.get(name)?.length ?? 0;
  return count > 1 ? `${name}#${count}` : name;
}

function newError(name: string, { classNamed }: Translation): unknown {
  const kind = (classNamed(name) ?? Object(globalThis)[name]) as ErrorConstructor | undefined;
  if (kind !== Error && !(kind?.prototype instanceof Error)) return Object.assign(new Error(ERROR_MESSAGE), { name });
  try {
    return new kind(ERROR_MESSAGE);
  } catch {
    return Reflect.construct(Error, [ERROR_MESSAGE], kind);
  }
}

function answering(to: string, { answers, mode, isAsync, arity }: Script, port: Translation): unknown {
  if (mode === "value") return port.revive(answers[0]?.value ?? null);
  const createdIn = callNumber;
  let asked = 0;
  const give = (answer: Answer | undefined) => {
    if (answer?.error) throw newError(answer.error, port);
    return answer && port.revive(answer.value);
  };
  const stub = (...values: unknown[]) => {
    const shown = (value: unknown) => (typeof value === "function" && !stubs.has(value) ? FUNCTION : port.view(value));
    const args = values.slice(0, arity ?? undefined).map(shown);
    while (args.at(-1) === null) args.pop();
    if (mode === "order") return Math.sign((encode(args[0] ?? null) >>> 0) - (encode(args[1] ?? null) >>> 0));
    if (mode === "turns" || callNumber !== createdIn) stubCalls.push({ to, args });
    const digest = mode === "keyed" ? encode(args) >>> 0 : undefined;
    const answer =
      digest === undefined
        ? answers[Math.min(asked++, answers.length - 1)]
        : (answers.find(({ when }) => when === digest) ?? answers[digest % answers.length]);
    return isAsync ? Promise.resolve(answer).then(give) : give(answer);
  };
  stubs.add(stub);
  return stub;
}

export function newStub({ name, scripts }: Stubbed, port: Translation): object {
  const label = numbered(name);
  const members = Object.entries(scripts).map(([key, script]) => [
    key,
    answering(key === CALL ? label : `${label}.${script.name}`, script, port),
  ]);
  const { [CALL]: callable = {}, ...others } = Object.fromEntries(members);
  stubs.add(callable);
  return Object.assign(callable, others);
}
