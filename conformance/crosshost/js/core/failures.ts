// A port may report with null, or with a result object, what Python reports by raising.

/** The suite's `fails`. */
export type Fails = "null" | { ok?: string; error?: string; value: string };

/** It stands for whichever error Python raised: see `errors_agree` in check/failure.py. */
class CrosshostFailed extends Error {}
export const FAILED = "CrosshostFailed";
// A bundler may rename the class.
Object.defineProperty(CrosshostFailed, "name", { value: FAILED });

const LONGEST_TEXT = 300;

function textOf(result: unknown): string {
  const plain = (_: string, it: unknown) => (it instanceof Error || typeof it === "bigint" ? String(it) : it);
  try {
    const text = String(JSON.stringify(result, plain));
    return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}...` : text;
  } catch {
    return "an object that can't be shown";
  }
}

/** Its message is what the port returned. Few are ever shown, so it is put together on demand. */
function failure(result: unknown, fields: object): Error {
  const error = Object.assign(new CrosshostFailed(), fields);
  return Object.defineProperty(error, "message", { get: () => textOf(result), enumerable: false });
}

/** The value that the result holds. Throws if it holds a failure. */
export function unwrapped(result: unknown, fails: Fails): unknown {
  if (fails === "null") {
    if (result === null || result === undefined) throw failure(result, {});
    return result;
  }
  const members = Object(result) as Record<string, unknown>;
  const { [fails.ok ?? (fails.error as string)]: sign, [fails.value]: value, ...fields } = members;
  // What is no result object is compared as it is.
  if (fails.ok ? typeof sign !== "boolean" : !(fails.value in members || (fails.error as string) in members))
    return result;
  if (fails.ok ? sign : sign === null || sign === undefined) return value;
  const inner = fails.ok ? fields.error : sign;
  throw failure(result, { ...fields, ...(typeof inner === "object" ? inner : {}) });
}
