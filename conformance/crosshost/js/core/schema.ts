// A Standard Schema, such as one of zod, valibot or arktype, as a machine: the twin of worker/subjects/schema.py.
// The parsed value is put in the form of worker/schemas/parsed.py.

import { callWatcher } from "./calls";
import { ValueProblem } from "./canonical";
import { decimalText } from "./codecs";
import { type Build, type Exports, exportsOf } from "./machine";
import { restore } from "./stored";

type Step = string | number;
type Members = Record<string, unknown>;

/** See suite/field_rules.py. */
interface Rule {
  $ref?: string;
  anyOf?: Rule[];
  format?: string;
  properties?: Record<string, Rule>;
  values?: Rule;
  prefixItems?: Rule[];
  items?: Rule;
  uniqueItems?: boolean;
  varies?: string[];
}

interface Rules {
  root: Rule;
  models: Record<string, Rule>;
  /** The keys that the port's parsed value may have under `names` and `rename`, each with the input's key. */
  renamed?: Record<string, string>;
}

/** Only `message` and `path` are standard. The rest is what the three libraries add. */
interface Issue {
  message: string;
  path?: (PropertyKey | { key: unknown })[];
  code?: string;
  type?: string;
  keys?: string[];
  errors?: (Issue | Issue[])[];
  issues?: Issue[];
}

type Result = { value?: unknown; issues?: Issue[] };
type Schema = { "~standard": { validate(value: unknown): Result | PromiseLike<Result> } };
/** A path and a kind. For a union, also the issues of its members. */
type Located = [steps: Step[], code: string, members: Located[]];

const MOST_ISSUES = 20;
const DATETIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?$/;
const TIME = /^(\d\d:\d\d)(:\d\d)?(?:\.(\d+))?(Z|[+-]\d\d:\d\d)?$/;
const DURATION = /^(-?)P(?:(\d+)Y)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?)?$/;
const SECONDS = [365 * 86_400, 7 * 86_400, 86_400, 3600, 60, 1];
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([+-]?\d{1,3}))?$/;

export function schemaNamed(bundle: Exports, name: string): Schema | undefined {
  const found = exportsOf(bundle).map((owner) => Object(owner[name]));
  return found.find((one) => typeof one["~standard"]?.validate === "function");
}

const stepsOf = (issue: Issue) =>
  Array.from(issue.path ?? [], (step) => (typeof step === "object" ? step.key : step)).map((key) =>
    typeof key === "number" ? key : String(key),
  );

function located(issues: Issue[], outer: Step[] = []): Located[] {
  return Array.from(issues)
    .slice(0, MOST_ISSUES)
    .flatMap((issue): Located[] => {
      const own = stepsOf(issue);
      // Within a union, arktype gives whole paths, and the others start anew.
      const steps = "ctx" in issue ? own : [...outer, ...own];
      const code = String(issue.code ?? issue.type ?? "");
      if (Array.isArray(issue.keys)) return issue.keys.map((key) => [[...steps, key], code, []]);
      const members = issue.errors ?? issue.issues;
      return [[steps, code, Array.isArray(members) ? located(members.flat(), steps) : []]];
    });
}

class Refused extends Error {
  schemaIssues: Located[];

  constructor(issues: Issue[]) {
    const lines = Array.from(issues, (issue) => [stepsOf(issue).join("."), issue.message].filter(Boolean).join(": "));
    super(lines.join("; "));
    this.schemaIssues = located(issues);
    // No line of the port threw it.
    this.stack = "";
  }
}
// A bundler may rename the class.
Object.defineProperty(Refused, "name", { value: "Refused" });

function decimal(text: string): string | undefined {
  const [, sign, whole = "", fraction = "", exponent = "0"] = DECIMAL.exec(text) ?? [];
  if (sign === undefined) return undefined;
  const point = whole.length + Number(exponent);
  const digits = ("0".repeat(Math.max(-point, 0)) + whole + fraction).padEnd(point, "0");
  const before = digits.slice(0, Math.max(point, 0)).replace(/^0+/, "") || "0";
  const plain = `${before}.${digits.slice(Math.max(point, 0))}`.replace(/\.?0*$/, "");
  return sign === "-" && plain !== "0" ? `-${plain}` : plain;
}

/** Undefined unless the value is of this format. */
function spelt(format: string, value: unknown): string | undefined {
  if (format === "decimal" && ["string", "number"].includes(typeof value)) return decimal(String(value));
  if (typeof value !== "string") return undefined;
  if (format === "date") return /^(.{10})T00:00:00\.000Z$/.exec(value)?.[1];
  if (format === "date-time") {
    const [, day, clock, zone] = DATETIME.exec(value) ?? [];
    const moment = new Date(`${day}T${clock}${zone ?? "Z"}`);
    return day && !Number.isNaN(moment.getTime()) ? moment.toISOString().slice(0, zone ? undefined : -1) : undefined;
  }
  if (format === "time") {
    const [, clock, seconds = ":00", fraction = "", zone = ""] = TIME.exec(value) ?? [];
    return clock && `${clock}${seconds}.${fraction.padEnd(3, "0").slice(0, 3)}${zone.replace("+00:00", "Z")}`;
  }
  if (format === "duration") {
    const [found, sign, ...counts] = DURATION.exec(value) ?? [];
    const seconds = SECONDS.reduce((sum, size, at) => sum + size * Number(counts[at] ?? 0), 0);
    return found && `${sign}PT${seconds.toFixed(3)}S`;
  }
  if (format.startsWith("uuid") && /^[0-9a-f-]{32,36}$/i.test(value)) {
    const digits = value.toLowerCase().replaceAll("-", "");
    return digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  }
  if (format === "email" && value.includes("@")) return value.replace(/@[^@]*$/, (domain) => domain.toLowerCase());
  // pydantic spells a URL as browsers do.
  return format === "uri" && URL.canParse(value) ? new URL(value).href : undefined;
}

/** A Date, a URL, a Temporal or a decimal as its text, and a Map as an object. */
function asJson(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value ?? null;
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  const hasText = value instanceof Date || /^\[object (URL|Temporal\.)/.test(Object.prototype.toString.call(value));
  return hasText ? ((value as Date).toJSON() ?? String(value)) : (decimalText(value as Members) ?? value);
}

function optionsOf(rules: Rules, rule: Rule): Rule[] {
  if (rule.$ref !== undefined) return optionsOf(rules, rules.models[rule.$ref] as Rule);
  return rule.anyOf?.flatMap((one) => optionsOf(rules, one)) ?? [rule];
}

const isField = (rule: Rule, key: string) => Object.hasOwn(rule.properties ?? {}, key);

function memberRule(rule: Rule, step: Step): Rule | undefined {
  if (typeof step === "number") return rule.prefixItems?.[step] ?? rule.items;
  return isField(rule, step) ? rule.properties?.[step] : rule.values;
}

/** `within` are the rules that the value may fall under, and `given` is its part of the input. */
function comparable(rules: Rules, within: Rule[], parsed: unknown, given: unknown): unknown {
  const [value, options] = [asJson(parsed), within.flatMap((rule) => optionsOf(rules, rule))];
  const member = (step: Step, found: unknown) => {
    const inner = options.flatMap((option) => memberRule(option, step) ?? []);
    return comparable(rules, inner, found, Object(given)[step]);
  };
  if (Array.isArray(value)) {
    const items = Array.from(value, (item, index) => member(index, item));
    const set = new Set(items);
    return set.size === items.length && options.some((option) => option.uniqueItems) ? set : items;
  }
  if (typeof value === "object" && value !== null) {
    const isLeftOut = (key: string, found: unknown) =>
      options.some((option) => option.varies?.includes(key) && !Object.hasOwn(Object(given), key)) ||
      found === undefined ||
      (found === null && options.some((option) => isField(option, key)));
    const inputKey = (key: string) => {
      const other = rules.renamed?.[key] ?? key;
      return !Object.hasOwn(value, other) && options.some((option) => isField(option, other)) ? other : key;
    };
    const entries = Object.entries(value).map(([key, found]) => [inputKey(key), found] as const);
    const kept = entries.filter(([key, found]) => !isLeftOut(key, found));
    return Object.fromEntries(kept.map(([key, found]) => [key, member(key, found)]));
  }
  const spellings = options.map(({ format }) => format && spelt(format, value));
  return spellings.find((text) => text !== undefined) ?? value;
}

/** Undefined unless the binding is that of a schema suite. */
export function schemaBuilder(bundle: Exports, name: string, binding: object | undefined): Build | undefined {
  const rules = (binding as { schema?: Rules } | undefined)?.schema;
  if (!rules) return undefined;
  return () => {
    const schema = schemaNamed(bundle, name);
    if (!schema) throw new ValueProblem(`needs a Standard Schema, and the port's "${name}" is none`);
    return {
      step(command) {
        const [given] = restore(command) as unknown[];
        const text = JSON.stringify(given, (_, value) => (typeof value === "bigint" ? Number(value) : value));
        const outcome = ({ value, issues }: Result) => {
          if (issues) throw new Refused(issues);
          return comparable(rules, [rules.root], value, given);
        };
        const standard = schema["~standard"];
        callWatcher.before?.(standard.validate);
        const result = standard.validate(JSON.parse(text));
        return "then" in result ? result.then(outcome) : outcome(result);
      },
      snapshot: () => null,
    };
  };
}
