// A port as the runner sees it: how to build its machine, and how to describe what it throws.

export interface Machine {
  step(command: unknown): unknown;
  snapshot(): unknown;
}

export type Build = (spec: unknown) => Machine;

export class MissingExport extends Error {}

/** The module's export `name`, a class or a function, as a way to build machines. */
export function findPort(module: Record<string, unknown>, name: string): Build {
  // A CommonJS module's exports arrive as the default export.
  const inner = Object(module.default) as Record<string, unknown>;
  const found = [module[name], Object.hasOwn(inner, name) && inner[name]].find((it) => typeof it === "function");
  if (typeof found !== "function") {
    const names = new Set([...Object.keys(module), ...Object.keys(inner)]);
    throw new MissingExport(
      `it exports no class or function "${name}". Its exports: ${[...names].join(", ") || "none"}`,
    );
  }
  if (/^class\b/.test(Function.prototype.toString.call(found)) || found.prototype?.step) {
    return (spec) => new (found as new (spec: unknown) => Machine)(spec);
  }
  const machine: Machine = { step: (command) => found(...(command as unknown[])), snapshot: () => null };
  return () => machine;
}

/** The names of an error's class and its ancestors, nearest first. */
export function classesOf(error: unknown): string[] {
  if (typeof error !== "object" || error === null) return [typeof error];
  const names = new Set<string>();
  for (let level = Object.getPrototypeOf(error); level; level = Object.getPrototypeOf(level)) {
    const name = String(level.constructor?.name ?? "");
    // The bundler renames classes that clash or refer to themselves: Oops2, _Oops.
    if (name && name !== "Object") names.add(name).add(name.replace(/^_|\d+$/g, ""));
  }
  if (error instanceof Error) names.add(String(error.name));
  return names.size ? [...names] : ["Object"];
}

export function messageOf(error: unknown): string {
  try {
    return String(error instanceof Error ? error.message : error).slice(0, 2000);
  } catch {
    return "";
  }
}

export function stackOf(error: unknown): string {
  return error instanceof Error ? String(error.stack ?? "").slice(0, 8000) : "";
}

/** Running out of stack or memory is no outcome of the logic, so it must never agree with a rejection. */
export function isExhaustion(error: unknown): boolean {
  return (
    (error instanceof RangeError || (error instanceof Error && error.name === "InternalError")) &&
    /^(Maximum call stack size|too much recursion|Array buffer allocation failed|out of memory|allocation size overflow|Invalid string length)/i.test(
      error.message,
    )
  );
}
