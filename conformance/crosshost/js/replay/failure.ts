// An objection as an error that vitest and node:test both show with a diff.

import { AssertionError } from "node:assert";
import { FAILED } from "../core/failures";
import type { Answer } from "../core/runner";
import type { Objection } from "../core/verdict";
import type { Entry } from "./golden-file";

function commandText(command: unknown): string {
  const { call, args } = Object(command);
  const text = (value: unknown) =>
    JSON.stringify(value, (_, it) => it?.["#decimal"] ?? it?.["#date"] ?? it?.["#instant"] ?? it?.["#datetime"] ?? it);
  return typeof call === "string" && Array.isArray(args) ? `${call}(${args.map(text).join(", ")})` : text(command);
}

/** `advice` are further lines. */
export function failure(
  entry: Entry,
  answer: Answer,
  { step, message, differences }: Objection,
  advice: string[],
): Error {
  const { spec, commands } = entry.port ?? entry;
  const [, classes, thrown, stack] = answer.raised?.find(([at]) => at === step) ?? [];
  const lines = [
    `step ${step}: ${message.trim()}`,
    step ? `  command  ${commandText(commands[step - 1])}` : `  spec     ${JSON.stringify(spec)}`,
    ...(thrown ? [classes?.[0] === FAILED ? `  returned ${thrown}` : `  thrown   ${classes?.[0]}: ${thrown}`] : []),
    ...(answer.frames?.[step] && !differences.length ? [`  got      ${answer.frames[step]}`] : []),
    ...advice,
  ];
  const side = (which: "expected" | "actual") =>
    Object.fromEntries(differences.map((it) => [it.steps.join("."), it[which]]));
  const error = differences.length
    ? new AssertionError({
        message: lines.join("\n"),
        expected: side("expected"),
        actual: side("actual"),
        operator: "deepEqual",
      })
    : new Error(lines.join("\n"));
  // The places that matter are the port's.
  const places = (stack || answer.crash?.stack || "").split("\n").filter((line) => /^\s+at /.test(line));
  error.stack = [
    `${error.name}: ${error.message}`,
    ...places.filter((line) => !/crosshost-runtime|node:/.test(line)),
  ].join("\n");
  return error;
}
