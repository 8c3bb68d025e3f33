// What Node and Bun add to the case's clock and chance: their own modules for timers and for random values.

import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { randomFill, randomNumber, randomUUID } from "../core/chance";
import { duringCases } from "../core/clock";

let installed = false;

/** Call it before the port loads, since the port may keep the functions that it finds then. */
export function installNodeSurroundings(): void {
  if (installed) return;
  installed = true;
  duringCases(crypto, "randomUUID", randomUUID);
  duringCases(crypto, "randomFillSync", randomFill);
  duringCases(crypto, "randomBytes", (count: number, done?: (error: null, bytes: Buffer) => void) => {
    const bytes = randomFill(Buffer.alloc(count));
    return done ? queueMicrotask(() => done(null, bytes)) : bytes;
  });
  duringCases(crypto, "randomInt", (first: number, second?: number) =>
    second === undefined ? Math.floor(randomNumber() * first) : first + Math.floor(randomNumber() * (second - first)),
  );
  duringCases(timers, "setTimeout", (delay: number, value: unknown) => {
    return new Promise((resolve) => globalThis.setTimeout(resolve, delay, value));
  });
  syncBuiltinESMExports();
}
