// The port's side of values/codecs/: reviving tagged arguments as the port's own types, and seeing results as tags.

import { addedFields, ValueProblem } from "./canonical";
import { fieldsOf, inPlaceOfError } from "./details";
import { isExhaustion, thrownByGetters } from "./machine";
import { restore } from "./stored";
import { stubs } from "./stubs";

type Members = Record<string, unknown>;
type Converter = ((fields: unknown) => unknown) & {
  toPort?(fields: unknown): unknown;
  fromPort?(value: object): unknown;
};

/** What the bundle's entry imports for the suite's `types`. */
export interface Libraries {
  Decimal?: new (text: string) => unknown;
  Temporal?: Record<string, { from(text: string): unknown }>;
  converters?: Record<string, Converter>;
}

export interface Shapes {
  /** For the name of a Python class, what is compared of the port's class of that name. */
  classes: Record<string, string[]>;
  /** Whether to see only what is public in an object, getters too, and to take `undefined` for null. */
  publicOnly: boolean;
  /** Whether a field that is `undefined` counts as left out, as Python's None then does. */
  omitsUndefined: boolean;
  /** Whether a Uint8Array stands for a NumPy array, and so is a list of numbers and not bytes. */
  bytesAsList?: boolean;
  /** Whether a minifier may have renamed the classes, so that one is known by its members. */
  isMinified?: boolean;
}

const MAX_YIELDED = 100_000;
const TOO_MANY = "yields more than 100,000 items, the limit";
const RAISED = { "#raised": true };
const NANOSECONDS = {
  days: 86_400e9,
  hours: 3600e9,
  minutes: 60e9,
  seconds: 1e9,
  milliseconds: 1e6,
  microseconds: 1e3,
};

/** Older hosts lack Float16Array, and a Float32Array holds all its values. */
const TYPED_ARRAYS = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float16: Float32Array,
  float32: Float32Array,
  float64: Float64Array,
};
/** The buffers of the Uint8Arrays that were given for NumPy arrays. */
const numpyBuffers = new WeakSet<object>();

function typedArray(dtype: string, items: number[]): ArrayBufferView {
  if (dtype === "int64") return BigInt64Array.from(items, BigInt);
  if (dtype === "uint64") return BigUint64Array.from(items, BigInt);
  const array = new TYPED_ARRAYS[dtype as keyof typeof TYPED_ARRAYS](items);
  if (dtype === "uint8") numpyBuffers.add(array.buffer);
  return array;
}

function temporal(libraries: Libraries, name: string, text: string): unknown {
  const kind = (libraries.Temporal ?? (globalThis as Libraries).Temporal)?.[name];
  if (!kind)
    throw new ValueProblem("needs Temporal, which this host lacks: install @js-temporal/polyfill beside the port");
  return kind.from(text);
}

/** A timedelta is exact time, while Temporal's days are those of a calendar, which an Instant refuses. */
function inHours(duration: string): string {
  return duration.replace(/(\d+)DT?(?:(\d+)H)?/, (_, days, hours = 0) => `T${24 * Number(days) + Number(hours)}H`);
}

/** A class gets the fields one by one, unless its constructor takes an object apart. */
function converted(converter: Converter, fields: unknown): unknown {
  if (converter.toPort) return converter.toPort(fields);
  if (!/^class\b/.test(Function.prototype.toString.call(converter))) return converter(fields);
  const values = fields?.constructor === Object ? Object.values(fields) : [fields];
  const build = (given: unknown[]) => new (converter as unknown as new (...values: unknown[]) => unknown)(...given);
  return build(/\bconstructor\(\s*\{/.test(Function.prototype.toString.call(converter)) ? [fields] : values);
}

export async function awaitedItems(generator: AsyncIterable<unknown>): Promise<unknown[]> {
  const items = [];
  for await (const item of generator) if (items.push(item) > MAX_YIELDED) throw new ValueProblem(TOO_MANY);
  return items;
}

/** `ofCase` gives the values of the tags that need the port itself, or the case. */
export function reviver(
  libraries: Libraries,
  ofCase: (tag: string, content: unknown) => unknown,
): (stored: unknown) => unknown {
  const revive = (stored: unknown): unknown => restore(stored, tagged);
  function tagged(tag: string, content: unknown): unknown {
    const text = content as string;
    switch (tag) {
      case "#decimal":
        if (!libraries.Decimal)
          throw new ValueProblem("needs the library that `types` names for Decimal: install it beside the port");
        return new libraries.Decimal(text);
      case "#date":
        return temporal(libraries, "PlainDate", text);
      case "#time":
        return temporal(libraries, "PlainTime", text);
      case "#datetime":
        return temporal(libraries, text.endsWith("Z") ? "Instant" : "PlainDateTime", text);
      case "#duration":
        return temporal(libraries, "Duration", inHours(text));
      case "#typed":
        return typedArray(...(revive(content) as [string, number[]]));
      case "#map":
        return new Map(revive(content) as [unknown, unknown][]);
      case "#convert": {
        const [name, fields] = content as [string, unknown];
        return converted(libraries.converters?.[name] as Converter, revive(fields));
      }
      case "#unfit":
        throw new ValueProblem(text);
    }
    return ofCase(tag, content);
  }
  return revive;
}

/** decimal.js, big.js and bignumber.js all keep a sign, an exponent and digits, whichever copy made the value. */
export function decimalText(value: Members): string | undefined {
  if (typeof value.toFixed !== "function" || !("s" in value && "e" in value && ("d" in value || "c" in value))) {
    return undefined;
  }
  const decimal = value as unknown as number;
  const text = Math.abs(value.e as number) > 1000 ? decimal.toExponential() : decimal.toFixed();
  return text === "-0" ? "0" : text;
}

/** With whole groups of three decimals, as Python writes a time. */
function padded(text: string, least: number): string {
  const [, whole, decimals = "", zone] = /^(.*?)(?:\.(\d+))?(Z?)$/.exec(text) as string[];
  const length = Math.max(least, 3 * Math.ceil(decimals.length / 3));
  return `${whole}${length ? "." : ""}${decimals.padEnd(length, "0")}${zone}`;
}

/** As TimedeltaCodec writes it, so that 36 hours equal a day and a half. */
function durationText(value: Record<string, number>): string {
  if (value.years || value.months) return String(value);
  let rest =
    BigInt(Math.abs(value.weeks ?? 0)) * 7n * BigInt(NANOSECONDS.days) + BigInt(Math.abs(value.nanoseconds ?? 0));
  for (const [unit, size] of Object.entries(NANOSECONDS)) rest += BigInt(Math.abs(value[unit] ?? 0)) * BigInt(size);
  const take = (size: number, letter: string) => {
    const count = rest / BigInt(size);
    rest %= BigInt(size);
    return count ? `${count}${letter}` : "";
  };
  const days = take(NANOSECONDS.days, "D");
  let clock = take(NANOSECONDS.hours, "H") + take(NANOSECONDS.minutes, "M");
  if (rest) clock += `${`${rest / 10n ** 9n}.${String(rest % 10n ** 9n).padStart(9, "0")}`.replace(/\.?0*$/, "")}S`;
  return `${(value.sign ?? 0) < 0 ? "-" : ""}P${days}${clock || !days ? `T${clock || "0S"}` : ""}`;
}

function temporalTag(value: Members, kind: string): Members {
  if (kind === "PlainDate") return { "#date": String(value) };
  if (kind === "PlainTime") return { "#time": padded(String(value), 0) };
  if (kind === "Duration") return { "#duration": durationText(value as Record<string, number>) };
  const moment = kind === "ZonedDateTime" ? (value.toInstant as () => unknown)() : value;
  return { "#datetime": padded(String(moment), 3) };
}

export function publicNames(value: object): string[] {
  const names = Object.entries(value).flatMap(([name, member]) => (typeof member === "function" ? [] : [name]));
  for (
    let level = Object.getPrototypeOf(value);
    level && level !== Object.prototype;
    level = Object.getPrototypeOf(level)
  ) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(level))) if (get) names.push(name);
  }
  return names.filter((name) => !name.startsWith("_"));
}

/** A getter may well refuse in some states, and Python's property must then raise too. A method stands for a property. */
export function memberOf(owner: object, name: string): unknown {
  try {
    const member = (owner as Members)[name];
    return typeof member === "function" && !stubs.has(member) ? member.call(owner) : member;
  } catch (error) {
    if (isExhaustion(error)) throw error;
    thrownByGetters.push([name, error]);
    return RAISED;
  }
}

/** Gives a copy that the encoder takes. What it doesn't know it passes on, for the encoder to refuse with a path. */
export function viewer(libraries: Libraries, shapes: Shapes): (value: unknown) => unknown {
  const { classes, publicOnly, omitsUndefined, bytesAsList } = shapes;
  const converters = Object.values(libraries.converters ?? {}).filter((converter) => converter.fromPort);

  function members(value: object, names: string[], read: (owner: Members, name: string) => unknown): Members {
    const copy: Members = {};
    for (const name of names) {
      const found = read(value as Members, name);
      if (found === undefined && omitsUndefined) continue;
      const member = view(found);
      if (name === "__proto__") Object.defineProperty(copy, name, { value: member, enumerable: true });
      else copy[name] = member;
    }
    return copy;
  }

  const own = (value: object) => members(value, Object.keys(value), (owner, name) => owner[name]);

  function container(value: unknown[] | Map<unknown, unknown> | Set<unknown>): unknown {
    const items =
      value instanceof Map
        ? new Map(Array.from(value, ([key, member]) => [key, view(member)]))
        : value instanceof Set
          ? new Set(Array.from(value, view))
          : Array.from(value, view);
    const fields = addedFields(value);
    return fields ? { "#fields": own(fields), "#items": items } : items;
  }

  function instance(value: Members): unknown {
    const decimal = decimalText(value);
    if (decimal !== undefined) return { "#decimal": decimal };
    if (publicOnly && value instanceof Error) return inPlaceOfError(fieldsOf(value, publicNames(value), view));
    if (value instanceof Date) return new Date(value);
    if (Array.isArray(value) || value instanceof Map || value instanceof Set) return container(value);
    const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (kind.startsWith("Temporal.")) return temporalTag(value, kind.slice("Temporal.".length));
    if (publicOnly && typeof value.next === "function" && Symbol.iterator in value)
      return yielded(value as Iterable<unknown>);
    if (value instanceof Uint8Array && (bytesAsList || numpyBuffers.has(value.buffer))) return Array.from(value);
    if (ArrayBuffer.isView(value)) return structuredClone(value);
    if (kind !== "Object") return value;
    if (!publicOnly || Object.getPrototypeOf(value) === null) return own(value);
    return members(value, listedMembers(value) ?? publicNames(value), memberOf);
  }

  function listedMembers(value: object): string[] | undefined {
    const name = value.constructor?.name;
    if (Object.hasOwn(classes, name)) return classes[name];
    if (!shapes.isMinified) return undefined;
    const fitting = Object.values(classes).filter((names) => names.length && names.every((one) => one in value));
    return fitting.sort((left, right) => right.length - left.length)[0];
  }

  /** All the items are taken before any is viewed, as `[...iterator]` does, so that one that is reused shows. */
  function yielded(iterator: Iterable<unknown>): unknown[] {
    const items = [];
    for (const item of iterator) if (items.push(item) > MAX_YIELDED) throw new ValueProblem(TOO_MANY);
    return items.map(view);
  }

  function view(value: unknown): unknown {
    if (typeof value === "function" && stubs.has(value)) return null;
    if (typeof value !== "object" || value === null) return publicOnly || omitsUndefined ? (value ?? null) : value;
    for (const converter of converters) {
      const fields = converter.fromPort?.(value);
      if (fields !== undefined)
        return Object(fields) === fields && !Array.isArray(fields) ? own(fields as object) : view(fields);
    }
    const prototype = Object.getPrototypeOf(value);
    if (prototype === Array.prototype) return Array.from(value as unknown[], view);
    if (stubs.has(value)) return null;
    return prototype === Object.prototype ? own(value) : instance(value as Members);
  }

  return (value) => {
    try {
      return view(value);
    } catch (error) {
      throw isExhaustion(error) ? new ValueProblem("contains itself (a cycle), or is nested too deeply") : error;
    }
  };
}
