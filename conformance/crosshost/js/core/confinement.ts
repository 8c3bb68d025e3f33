// Keeps a port's call from reaching outside its host: the twin of worker/confinement.py.
// This file guards what every JavaScript host has, and node/confinement.ts adds files, processes and sockets.

export type Need = "files" | "processes" | "network";

/** Why a step was not run to its end, in the form of an error: its classes, and its message. */
export type Refusal = [classes: string[], message: string];

// values/trace.py has these names too.
export const NO_TWIN = "CrosshostNoTwin";
export const NO_CLASS = "CrosshostNoClass";
export const REFUSED = "CrosshostRefused";

/** Undefined while nothing is confined, as when a port loads. */
let allowed: readonly Need[] | undefined;
let refusal: Refusal | undefined;

export function confine(to: readonly Need[] | undefined): void {
  allowed = to;
  refusal = undefined;
}

/** Ends the step, which then goes unchecked. */
export function refuse(classes: string[], what: string): never {
  refusal ??= [classes, what];
  throw new Error(`crosshost refused ${what}`);
}

/** The port may well catch the error of a refusal, so the runner asks here. */
export function takeRefusal(): Refusal | undefined {
  const taken = refusal;
  refusal = undefined;
  return taken;
}

/** Makes each of these functions and classes, as far as the owner has them, refuse what the suite doesn't allow. */
export function guard(
  owner: object | undefined,
  names: readonly string[],
  needs: Need,
  isHarmless: (values: unknown[], self: unknown) => boolean = () => false,
): void {
  const members = (owner ?? {}) as Record<string, unknown>;
  for (const operation of names) {
    const original = members[operation];
    if (typeof original !== "function") continue;
    const check = (values: unknown[], self?: unknown) => {
      if (allowed && !allowed.includes(needs) && !isHarmless(values, self)) refuse([REFUSED, needs], operation);
    };
    const guarded = new Proxy(original, {
      apply(target, self, values) {
        check(values, self);
        return Reflect.apply(target, self, values);
      },
      construct(target, values, derived) {
        check(values);
        return Reflect.construct(target, values, derived);
      },
    });
    Reflect.set(members, operation, guarded);
  }
}

const staysLocal = (address: unknown) => /^(data|blob|file):/.test(String(Object(address).url ?? address));

export function guardRequests(): void {
  guard(globalThis, ["fetch"], "network", ([address]) => staysLocal(address));
  // Under Node, reading one of the classes would load a whole HTTP client. Its sockets are guarded there instead.
  if ("process" in globalThis && !("Bun" in globalThis)) return;
  guard(globalThis, ["WebSocket", "EventSource", "WebTransport"], "network");
  guard(globalThis.XMLHttpRequest?.prototype, ["open"], "network", ([, address]) => staysLocal(address));
  guard(globalThis.navigator, ["sendBeacon"], "network");
}
