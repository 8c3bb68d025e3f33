// Compare rules for the self-checking page and exported tests: the twin of compare/rules.py, which also serves every host that we drive.

import { heldIn } from "./json-text";
import { TAG_LIKE } from "./stored";

export interface Rule {
  /** Null stands for any one key or index. */
  parts: (string | null)[];
  kind: string;
  bounds: Record<string, number>;
}

export interface Difference {
  steps: string[];
  expected: unknown;
  actual: unknown;
}

type Members = Record<string, unknown>;

const OBJECTS = "#objects";
const HINTED_TAG = /^#(?:decimal|date|time|datetime|duration)$/;
const kindOf = (value: unknown) => (Array.isArray(value) ? "list" : value === null ? "null" : typeof value);
const wildcards = (rule: Rule) => rule.parts.filter((part) => part === null).length;
const member = (value: Members, key: string) => (Object.hasOwn(value, key) ? value[key] : undefined);
const isEmpty = (value: unknown) =>
  value === undefined || value === null || (typeof value === "object" && !Object.keys(value).length);
/** False for what crosshost adds: `#arguments` and its keys tell what a call changed. */
const isField = (steps: string[]) => !steps.slice(-2).some((step) => step.startsWith("#"));

/** Whether the path is the one that these parts name, or below it. */
export function covers(parts: Rule["parts"], steps: string[]): boolean {
  return parts.length <= steps.length && parts.every((part, at) => part === null || part === steps[at]);
}

/** The twin of compare/own_objects.py. */
function ownObjects(state: Members): string[] {
  const fields = (value: unknown) =>
    JSON.stringify(
      Object.keys(Object(value))
        .filter((key) => isField([key]))
        .sort(),
    );
  const named = Object.entries(Object(state[OBJECTS]));
  return named
    .filter(([, value]) => kindOf(value) === "object" && fields(value) === fields(state))
    .map(([name]) => name);
}

export function isTag(value: Members): boolean {
  const [key = "", ...others] = Object.keys(value);
  const hinted = HINTED_TAG.test(key) && typeof value[key] === "string";
  return others.length === 0 && (hinted || (TAG_LIKE.test(key) && !key.startsWith("##")));
}

/** The number's place among all doubles. */
function rank(number: number): bigint {
  const bits = new BigInt64Array(Float64Array.of(Math.abs(number)).buffer)[0] as bigint;
  return number < 0 ? -bits : bits;
}

type Scaled = { digits: bigint; power: number };
type Exact = number | bigint;

export function numberOf(value: unknown): Exact | undefined {
  if (typeof value === "number") return value;
  const decimal = kindOf(value) === "object" && (value as Members)["#decimal"];
  if (decimal && isTag(value as Members) && Number.isFinite(Number(decimal))) return Number(decimal);
  return kindOf(value) === "object" && isTag(value as Members) && "#bigint" in (value as Members)
    ? BigInt((value as Members)["#bigint"] as string)
    : undefined;
}

/** Two Decimals may differ by less than a double can tell, so their distance is taken from their digits. */
function decimalDistance(texts: string[]): number {
  const [left, right] = texts.map((text) => {
    const [, whole, decimals = "", power = "0"] = /^(-?\d*)(?:\.(\d*))?(?:e(.*))?$/i.exec(text) as string[];
    return { digits: BigInt(whole + decimals), power: Number(power) - decimals.length };
  }) as [Scaled, Scaled];
  const power = Math.min(left.power, right.power);
  if (Math.abs(left.power - right.power) > 10_000) return Number.POSITIVE_INFINITY;
  const scaled = (it: Scaled) => it.digits * 10n ** BigInt(it.power - power);
  return Math.abs(Number(`${scaled(left) - scaled(right)}e${power}`));
}

const ISO = /^(\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d)(?:\.(\d{1,6}))?(Z|[+-]\d\d:\d\d|)$/;

/** The twin of compare/instants.py. */
function instantOf(value: unknown): { form: string; milliseconds: number; microseconds: number } | undefined {
  const isTagged = kindOf(value) === "object" && isTag(value as Members);
  const [tag, text] = isTagged ? (Object.entries(value as Members)[0] as [string, unknown]) : ["", value];
  const [, whole, fraction = "", offset] = (typeof text === "string" && ISO.exec(text)) || [];
  const milliseconds = Date.parse(`${whole}Z`);
  // Date.parse takes the 30th of February.
  if (!whole || Number.isNaN(milliseconds) || !new Date(milliseconds).toISOString().startsWith(whole)) return undefined;
  return { form: `${tag} ${offset}`, milliseconds, microseconds: Number(fraction.padEnd(6, "0")) };
}

/** Infinity unless both are points in time of one form and with one offset. */
function secondsApart(expected: unknown, actual: unknown): number {
  const [left, right] = [instantOf(expected), instantOf(actual)];
  if (!left || left.form !== right?.form) return Number.POSITIVE_INFINITY;
  return Math.abs((left.milliseconds - right.milliseconds) * 1000 + left.microseconds - right.microseconds) / 1e6;
}

function errorIn(unit: string, left: Exact, right: Exact, decimals: string[]): number {
  const [expected, actual] = [Number(left), Number(right)];
  if (unit === "ulps") return Math.abs(Number(rank(expected) - rank(actual)));
  const whole = [left, right].every((number) => typeof number === "bigint" || Number.isInteger(number));
  const distance = decimals.length
    ? decimalDistance(decimals)
    : Math.abs(whole ? Number(BigInt(left) - BigInt(right)) : expected - actual);
  return unit === "abs" ? distance : distance / Math.max(Math.abs(expected), Math.abs(actual));
}

export class Comparer {
  readonly #rules: Rule[];
  /** While a state is compared, the named objects in it that are of the class under test. */
  #own: string[] = [];

  constructor(rules: Rule[]) {
    // Of two rules for one value the deeper counts, and then the one with fewer wildcards.
    this.#rules = [...rules].sort((a, b) => b.parts.length - a.parts.length || wildcards(a) - wildcards(b));
  }

  /** The first difference between two parsed frames that no rule excuses. */
  difference(expected: unknown, actual: unknown, steps: string[] = []): Difference | undefined {
    for (const first of this.#walk(expected, actual, steps)) return first;
    return undefined;
  }

  differences(expected: unknown, actual: unknown): Difference[] {
    return [...this.#walk(expected, actual, [])];
  }

  #covers({ parts }: Rule, steps: string[]): boolean {
    const isOwn = steps[1] === OBJECTS && this.#own.includes(steps[2] as string);
    return covers(parts, steps) || (isOwn && covers(parts, ["state", ...steps.slice(3)]));
  }

  /** The rule of this kind that applies here, unless a deeper "exact" lifts it. */
  #rule(steps: string[], kind: string): Rule | undefined {
    const nearest = this.#rules.find((it) => (it.kind === kind || it.kind === "exact") && this.#covers(it, steps));
    return nearest?.kind === kind ? nearest : undefined;
  }

  #ignores(steps: string[]): boolean {
    return this.#rules.some((it) => it.kind === "ignore" && this.#covers(it, steps));
  }

  /** Whether "empty" or "shared" excuses a field that only one of two objects has. */
  #mayLack(left: Members, right: Members, steps: string[], key: string): boolean {
    const path = [...steps, key];
    if (!isField(path)) return false;
    if (this.#rule(path, "empty") && isEmpty(member(left, key)) && isEmpty(member(right, key))) return true;
    const isCompared = (name: string) =>
      Object.hasOwn(right, name) && isField([...steps, name]) && !this.#ignores([...steps, name]);
    return Boolean(this.#rule(steps, "shared") && this.#rule(path, "shared")) && Object.keys(left).some(isCompared);
  }

  /** What a text under "json" holds. The rule is for its own path alone, so a text within the JSON stays text. */
  #held(value: unknown, steps: string[]): unknown {
    const parts = typeof value === "string" && this.#rule(steps, "json")?.parts;
    if (!parts) return undefined;
    // A further object's field counts as the state's, which is two steps nearer.
    const depth = covers(parts, steps) ? steps.length : steps.length - 2;
    return parts.length === depth ? heldIn(value) : undefined;
  }

  *#walk(expected: unknown, actual: unknown, steps: string[]): Generator<Difference, void> {
    if (expected === actual) return;
    const [left, right] = [this.#held(expected, steps), this.#held(actual, steps)];
    if (left === undefined || right === undefined) return yield* this.#walkValues(expected, actual, steps);
    for (const one of this.#walkValues(left, right, steps)) {
      yield one.steps.length > steps.length ? one : { steps, expected, actual };
    }
  }

  *#walkValues(expected: unknown, actual: unknown, steps: string[]): Generator<Difference, void> {
    if (expected === actual || this.#ignores(steps)) return;
    if ([expected, actual].every((it) => it !== undefined && isEmpty(it)) && this.#rule(steps, "empty")) return;
    const seconds = this.#rule(steps, "seconds")?.bounds.seconds;
    if (seconds && secondsApart(expected, actual) < seconds) return;
    const kind = kindOf(expected) === kindOf(actual) && kindOf(expected);
    const [left, right] = [expected, actual] as [Members, Members];
    let agreed = false;
    const [wanted, given] = [numberOf(expected), numberOf(actual)];
    const decimals = [expected, actual].flatMap((value) => Object(value)["#decimal"] ?? []);
    if (wanted !== undefined && given !== undefined && decimals.length !== 1) {
      const bounds = Object.entries(this.#rule(steps, "tolerance")?.bounds ?? {});
      agreed = bounds.some(([unit, bound]) => errorIn(unit, wanted, given, decimals) <= bound);
      agreed ||= JSON.stringify(expected) === JSON.stringify(actual);
    } else if (kind === "object" && (isTag(left) || isTag(right))) {
      agreed = JSON.stringify(left) === JSON.stringify(right) || this.#sameItems(left["#set"], right["#set"], steps);
    } else if (kind === "list" && this.#rule(steps, "unordered")) {
      agreed = this.#sameItems(left, right, steps);
    } else if (kind === "list" || kind === "object") {
      const before = this.#own;
      if (steps.length === 1 && steps[0] === "state") this.#own = ownObjects(left);
      try {
        for (const key of new Set([...Object.keys(left), ...Object.keys(right)])) {
          const isOneSided = kind === "object" && Object.hasOwn(left, key) !== Object.hasOwn(right, key);
          if (isOneSided && this.#mayLack(left, right, steps, key)) continue;
          yield* this.#walk(member(left, key), member(right, key), [...steps, key]);
        }
      } finally {
        this.#own = before;
      }
      agreed = true;
    }
    if (!agreed) yield { steps, expected, actual };
  }

  /** Whether the items pair up. Within a tolerance an item may have several partners, so pairs can be undone. */
  #sameItems(expected: unknown, actual: unknown, steps: string[]): boolean {
    if (!Array.isArray(expected) || !Array.isArray(actual) || expected.length !== actual.length) return false;
    const takenBy = new Map<number, number>();
    const pair = (index: number, tried: Set<number>): boolean => {
      const fits = (at: number) => !this.difference(expected[index], actual[at], [...steps, String(index)]);
      let partner = actual.findIndex((_, at) => !takenBy.has(at) && fits(at));
      for (const [at, rival] of partner < 0 ? takenBy : []) {
        if (tried.has(at) || !fits(at) || !pair(rival, tried.add(at))) continue;
        partner = at;
        break;
      }
      if (partner >= 0) takenBy.set(partner, index);
      return partner >= 0;
    };
    return expected.every((_, index) => pair(index, new Set()));
  }
}
