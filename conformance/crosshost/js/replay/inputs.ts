// A suite's spec and written cases, and whether the golden file is still of them: the twin of check/fixtures.py.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isTag } from "../core/rules";
import { splitNow } from "../core/surroundings";
import type { Entry, Inputs } from "./golden-file";

type Members = Record<string, unknown>;

const isObject = (value: unknown): value is Members => typeof value === "object" && value !== null;
const merges = (value: unknown): value is Members => isObject(value) && !Array.isArray(value) && !isTag(value);

function merged(base: unknown, patch: unknown): unknown {
  if (!merges(base) || !merges(patch)) return patch;
  const members = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(patch)) members.set(key, merged(members.get(key), value));
  return Object.fromEntries(members);
}

/** The twin of `patched` in suite/case.py, as JSON. */
export function specText(spec: unknown, patch: unknown): string {
  const [now, rest] = splitNow(patch);
  const patched = merges(rest) && !Object.keys(rest).length ? spec : merged(spec, rest);
  const whole = now === undefined ? patched : { "#now": now, "#spec": patched };
  return JSON.stringify(whole, (_, value) => (Object.is(value, -0) ? { "#number": "-0" } : value));
}

function readTyped(file: string, absent: unknown): unknown {
  if (!existsSync(file)) return absent;
  const bytes = readFileSync(file);
  const bigEndian = bytes[0] === 0xfe || bytes[0] === 0;
  const wide = bigEndian || bytes[0] === 0xff || bytes[1] === 0;
  try {
    return JSON.parse((bigEndian ? bytes.swap16() : bytes).toString(wide ? "utf16le" : "utf8").trim());
  } catch (error) {
    throw new Error(`${file}: it is not valid JSON (${error}). Correct it.`);
  }
}

/** One text for a value as it is typed and as it is stored. */
function plainText(value: unknown): string {
  if (!isObject(value)) return typeof value === "number" ? String(value) : JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(plainText)}]`;
  const members = Object.entries(value);
  const [tag, content] = (members.length === 1 && members[0]) || [];
  if (tag === "#bigint" || tag === "#number") return String(Number(content));
  if (tag === "#bytes") return `${tag} ${String(content).toLowerCase()}`;
  if (tag === "#instant")
    return `${tag} ${Date.parse(String(content).replace(/(:\d\d(\.\d+)?)$(?<![+-]\d\d:\d\d)/, "$1Z"))}`;
  if (tag === "#set" && Array.isArray(content)) return `${tag} ${[...new Set(content.map(plainText))].sort()}`;
  return `{${members.map(([key, member]) => `${JSON.stringify(key.replace(/^#+/, "#"))}:${plainText(member)}`).sort()}}`;
}

export function requireSameSpec(folder: string, spec: unknown): void {
  const file = join(folder, "spec.json");
  if (plainText(readTyped(file, {})) !== plainText(spec)) {
    throw new Error(`${file} has changed since these tests were written. Run crosshost record, then crosshost export.`);
  }
}

export function requireSameCases(folder: string, recorded: Entry[]): void {
  const typed = ["cases.json", "captured.json"].flatMap((name) => readTyped(join(folder, name), [])) as (Inputs & {
    name: string;
    now?: string;
  })[];
  const text = ({ spec = {}, commands, now }: Inputs & { now?: string }) =>
    plainText([now === undefined ? splitNow(spec).map((part) => part ?? null) : [{ "#instant": now }, spec], commands]);
  const now = new Map(typed.map((it) => [it.name, text(it)]));
  const then = new Map(recorded.map((it) => [it.case, text(it)]));
  const changed = [...now.keys(), ...then.keys()].find((name) => now.get(name) !== then.get(name));
  if (changed !== undefined) {
    throw new Error(
      `The golden file in ${folder} is stale: case "${changed}" was added, changed or removed. Run: crosshost record`,
    );
  }
}
