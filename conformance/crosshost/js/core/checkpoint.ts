// Tries many edits on the end of one long case, and runs the steps before it only once.
//
// A checkpoint notes the properties of every object that the machine can reach, and puts them back in place. That misses
// closures, #private fields and a module's variables. So before each trial, the unedited port must give its own last
// digest from the checkpoint. If it can't even from a new one, the answer is a crash, and the harness replays instead.
//
// For example, a game goes wrong at step 2,000. The first trial runs 1,999 steps, and each further one runs two.

import type { Machine } from "./machine";
import type { Answer, Options } from "./runner";

/** For a machine that wraps the port's objects: what it wraps. */
export const wrapped = new WeakMap<Machine, () => unknown>();

/** Whether the step that is running gets no frame, so that nothing needs to be noted for one. */
export const frameless = { isNow: false };

/** A larger state takes longer to put back than most cases take to replay. */
const MOST_OBJECTS = 50_000;
const CANNOT_RESUME: Answer = { digests: "", crash: { step: 0, message: "its state can't be put back" } };

/** Gives a function that puts back what an object holds outside its properties, and the values that it holds there. */
function contentsOf(value: object): [putBack: () => void, members: unknown[]] {
  if (value instanceof Map) {
    const entries = [...value];
    const putBack = () => {
      value.clear();
      for (const [key, member] of entries) value.set(key, member);
    };
    return [putBack, entries.flat()];
  }
  if (value instanceof Set) {
    const members = [...value];
    const putBack = () => {
      value.clear();
      for (const member of members) value.add(member);
    };
    return [putBack, members];
  }
  if (value instanceof Date) {
    const time = value.getTime();
    return [() => value.setTime(time), []];
  }
  return [() => {}, []];
}

function propertyRestorer(value: object, saved: PropertyDescriptorMap): () => void {
  const keys = Reflect.ownKeys(saved);
  return () => {
    // The order of keys shows in loops, so from the first that is out of place, all are added anew.
    const now = Reflect.ownKeys(value);
    const first = now.findIndex((key, at) => key !== keys[at]);
    for (const key of first < 0 ? [] : now.slice(first)) Reflect.deleteProperty(value, key);
    for (const key of keys) Reflect.defineProperty(value, key, saved[key] as PropertyDescriptor);
  };
}

/** Gives a function that puts all that `root` reaches back as it is now, or undefined if that is too much. */
export function restorerOf(root: unknown): (() => void) | undefined {
  const reached = new Set<unknown>([root]);
  const steps: (() => void)[] = [];
  // A Set's iterator also visits what is added on the way.
  for (const value of reached) {
    if (typeof value !== "object" || value === null) continue;
    if (reached.size > MOST_OBJECTS) return undefined;
    if (ArrayBuffer.isView(value)) {
      const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
      const copy = bytes.slice();
      steps.push(() => bytes.set(copy));
      continue;
    }
    const saved: PropertyDescriptorMap = Object.getOwnPropertyDescriptors(value);
    const [putBack, members] = contentsOf(value);
    steps.push(propertyRestorer(value, saved), putBack);
    for (const member of [...members, ...Reflect.ownKeys(saved).map((key) => saved[key]?.value)]) {
      if (typeof member === "object") reached.add(member);
    }
  }
  return () => {
    for (const step of steps) step();
  };
}

type Run = (edit: number, options: Pick<Options, "pause" | "resume">) => Promise<Answer>;

interface Checkpoint {
  key: string;
  resume: NonNullable<Options["resume"]>;
  restore: () => void;
  /** What the unedited port gave when it ran from the start. */
  own: Answer;
}

const ending = ({ digests, crash }: Answer) => `${digests.slice(-8)} ${digests.length} ${crash?.message}`;

/** Those of one port. Only the last case's is kept. */
export class Checkpoints {
  #last: Checkpoint | undefined;

  /** Runs the case that `key` stands for, with `edit` switched on only for the steps that follow `step`. */
  async trial(key: string, step: number, edit: number, run: Run): Promise<Answer> {
    // An earlier edit may have spoilt state that the checkpoint misses, so a new one may hold where the last doesn't.
    if (this.#last?.key !== key || !(await holds(this.#last, run))) {
      this.#last = await taken(key, step, run);
      if (!this.#last || !(await holds(this.#last, run))) return CANNOT_RESUME;
    }
    return resumed(this.#last, edit, run);
  }
}

async function taken(key: string, step: number, run: Run): Promise<Checkpoint | undefined> {
  let found: Pick<Checkpoint, "resume" | "restore"> | undefined;
  const note = (machine: Machine) => {
    const restore = restorerOf(wrapped.get(machine)?.() ?? machine);
    found = restore && { resume: { step, machine }, restore };
  };
  const own = await run(0, { pause: { step, note } });
  return found && { ...found, key, own };
}

function resumed({ restore, resume }: Checkpoint, edit: number, run: Run): Promise<Answer> {
  restore();
  return run(edit, { resume });
}

async function holds(checkpoint: Checkpoint, run: Run): Promise<boolean> {
  try {
    return ending(await resumed(checkpoint, 0, run)) === ending(checkpoint.own);
  } catch {
    // Putting an object back may run the port's code, as with a Proxy.
    return false;
  }
}
