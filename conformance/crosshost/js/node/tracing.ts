// What a port with traced statements calls: the twin of worker/tracing/noter.py. suite/statement.py has the terms.

import { entriesOf, hasProxy, peek, primitive } from "./peek";
import { sketch, UNKNOWN } from "./sketch";
import { Snapshots } from "./snapshot";

// These are those of suite/statement.py.
const [START, READ, OUTCOME, STEP, WROTE] = [0, 2, 3, 4, 5];
const [NO_FUNCTION, MAX_EVENTS, MAX_CALLS, SNAPSHOT_ROOM] = [-1, 6000, 8000, 1_500_000];
const [MAX_LATE_EVENTS, FEW_EVENTS] = [300_000, 30];

/** A step that runs more statements than this mostly repeats them, and counting them all would take long. */
const MAX_REACH = 50_000;

type Getter = () => unknown;

interface Focus {
  notes?: "statements" | "calls" | "reach";
  steps?: number[] | null;
  chosen?: [entry: number, nth: number][] | null;
  muted?: number[];
  most_calls?: number;
}

interface Call {
  function: number;
  parent: number;
  step: number;
  size: number;
  ran: Set<number>;
  before: unknown[];
  whole: boolean;
  after?: unknown[];
  threw?: boolean;
}

/** A call that has not ended. */
interface Frame {
  entry: number;
  /** Whether its statements are noted. */
  isOn: boolean;
  /** Its place among the noted calls, or else that of the nearest noted call around it. */
  place: number;
  call?: Call;
  inputs?: () => unknown[];
  result?: unknown;
}

let focus: Focus = {};
let steps: Set<number> | undefined;
let chosen: Set<string> | undefined;
let step = 0;
let notedStep = 0;
let events: unknown[] | undefined;
let calls: Call[] = [];
let lastCall = 0;
let snapshots = new Snapshots(0);
let frames: Frame[] = [];
/** How often each function was called in this step. */
const counts = new Map<number, number>();
/** How many events of each statement were noted in this step, and how many came after MAX_EVENTS. */
const noted = new Map<number, number>();
let late = 0;
/** For each statement, the first step that ran it. */
let reached: Record<number, number> = {};
/** How many statements ran in each step. */
let sizes: number[] = [];

function valueFrom(get: Getter): unknown {
  try {
    return get();
  } catch {
    return UNKNOWN;
  }
}

const sketchOf = (get: Getter) => valueFrom(() => sketch(get()));

/** Looking at a value may run a getter, which is traced code too. */
function looked<T>(look: () => T): T {
  const { on, inFocus } = tracing;
  tracing.on = tracing.inFocus = false;
  try {
    return look();
  } finally {
    tracing.on = on;
    tracing.inFocus = inFocus;
  }
}

function note(statement: number, what: number, look: Getter): void {
  if (focus.notes === "reach") {
    if (what !== START) return;
    reached[statement] ??= step;
    const size = (sizes[step] ?? 0) + 1;
    sizes[step] = size;
    if (size > MAX_REACH) tracing.on = tracing.inFocus = false;
  } else if (focus.notes === "calls") {
    const call = frames.at(-1)?.call;
    if (what !== START || !call) return;
    call.size++;
    call.ran.delete(statement);
    call.ran.add(statement);
  } else {
    events ??= [];
    const count = noted.get(statement) ?? 0;
    if (events.length >= MAX_EVENTS) {
      if (++late > MAX_LATE_EVENTS) tracing.on = tracing.inFocus = false;
      if (count >= FEW_EVENTS || !tracing.on) return;
    }
    noted.set(statement, count + 1);
    if (notedStep !== step) events.push([step, STEP, null]);
    notedStep = step;
    events.push([statement, what, looked(look)]);
  }
}

/** Calls that await may end in any order. */
function frameOf(entry: number): Frame | undefined {
  for (let at = frames.length - 1; at >= 0; at--) if (frames[at]?.entry === entry) return frames[at];
  return undefined;
}

function withHeld(own: unknown, held: Record<string, Getter>): unknown {
  const members = Object.entries(held).map(([name, get]) => [name, valueFrom(get)]);
  if (!members.length) return own;
  const fields = own === UNKNOWN || Object(own) !== own || hasProxy(own as object) ? [] : entriesOf(own as object);
  return Object.fromEntries([...members, ...fields]);
}

export const tracing = {
  /** The rewritten code reads these two, and makes no getters while they are false. */
  on: false,
  inFocus: false,
  peek,
  primitive,
  /** `held` has the private fields and the variables around the function, which count as fields of `this`. */
  enter(entry: number, own: Getter, parameters: Getter[], held: Record<string, Getter>): void {
    const nth = counts.get(entry) ?? 0;
    counts.set(entry, nth + 1);
    const outer = frames.at(-1);
    const isChosen = !chosen || chosen.has(`${entry},${nth}`) || chosen.has(`${entry},-1`);
    const frame: Frame = { entry, isOn: true, place: outer?.place ?? -1 };
    if (focus.notes === "calls") {
      frame.isOn = calls.length < lastCall;
      if (frame.isOn) {
        const values = parameters.map(valueFrom);
        const inputs = () => [withHeld(valueFrom(own), held), ...values];
        const before = looked(() => snapshots.take(inputs(), isChosen));
        frame.inputs = inputs;
        frame.call = { function: entry, parent: frame.place, step, size: 0, ran: new Set(), before, whole: isChosen };
        frame.place = calls.push(frame.call) - 1;
      }
    } else frame.isOn = isChosen || Boolean(outer?.isOn && !focus.muted?.includes(entry));
    frames.push(frame);
    tracing.on = frame.isOn;
  },
  threw(entry: number): void {
    const call = frameOf(entry)?.call;
    if (call) call.threw = true;
  },
  leave(entry: number): void {
    const frame = frameOf(entry);
    if (!frame) return;
    frames.splice(frames.lastIndexOf(frame), 1);
    const { call, inputs, result } = frame;
    if (call && inputs) {
      call.after = looked(() => snapshots.take([...inputs(), result], call.whole));
      call.whole &&= snapshots.room > 0;
    }
    tracing.on = frames.at(-1)?.isOn ?? false;
  },
  values(statement: number, what: number, ...getters: Getter[]): void {
    note(statement, what, () => getters.map(sketchOf));
  },
  read(statement: number, index: number, value: unknown): unknown {
    if (tracing.on) noteRead(statement, index, value);
    return value;
  },
  target(statement: number, index: number, get: Getter): void {
    note(statement, READ, () => [index, sketchOf(get)]);
  },
  wrote(statement: number, get: Getter): void {
    note(statement, WROTE, () => sketchOf(get));
  },
  outcome(statement: number, value: unknown): unknown {
    if (tracing.on) noteOutcome(statement, value);
    return value;
  },
  returned(statement: number, entry: number, value: unknown): unknown {
    const frame = tracing.on && frameOf(entry);
    if (frame) frame.result = value;
    return tracing.outcome(statement, value);
  },
};

// These two are apart from their callers, which then make no closure while tracing is off.
function noteRead(statement: number, index: number, value: unknown): void {
  tracing.target(statement, index, () => value);
}

function noteOutcome(statement: number, value: unknown): void {
  note(statement, OUTCOME, () => sketchOf(() => value));
}

export function beginCase(given: unknown): void {
  focus = (given ?? {}) as Focus;
  steps = focus.steps ? new Set(focus.steps) : undefined;
  chosen = focus.chosen ? new Set(focus.chosen.map(String)) : undefined;
  events = undefined;
  notedStep = 0;
  if (!given) return;
  calls = [];
  reached = {};
  sizes = [];
  snapshots = new Snapshots(SNAPSHOT_ROOM);
}

export function beginStep(number: number): void {
  step = number;
  const hasRoom = !events || events.length < MAX_EVENTS;
  tracing.on = tracing.inFocus = focus.notes !== undefined && hasRoom && (!steps || steps.has(step));
  if (!tracing.inFocus) return;
  frames = [];
  counts.clear();
  noted.clear();
  late = 0;
  lastCall = Math.min(calls.length + 1 + (focus.most_calls || MAX_CALLS), MAX_CALLS);
  tracing.enter(NO_FUNCTION, () => null, [], {});
}

export function notes(): unknown {
  tracing.on = tracing.inFocus = false;
  if (focus.notes === "reach") return { reached, sizes: sizes.filter(Boolean) };
  if (focus.notes !== "calls") return events;
  return { calls: calls.map((call) => ({ ...call, ran: [...call.ran] })), table: snapshots.table };
}
