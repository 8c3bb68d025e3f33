// Telling whether a port has changed what all the ports of a host share: a global, or a member of a built-in class.
// Otherwise a port that needs a polyfill would pass, just because another suite's port had installed it.

const BUILT_INS = `Object Function Array String Number Boolean BigInt Symbol Math JSON Reflect Date RegExp Error Map Set
  WeakMap WeakSet Promise ArrayBuffer Uint8Array Intl Iterator Temporal`.split(/\s+/);

// WebDriver's own, which it sets at each call.
const OF_THE_DRIVER = /^(ret_nodes$|__webDriver)/;

// A port may replace these too.
const { ownKeys, getOwnPropertyDescriptor } = Reflect;
const { is } = Object;

type Members = Map<PropertyKey, unknown>;

let pristine: [owner: object, members: Members][] | undefined;

function keysOf(owner: object): PropertyKey[] {
  return ownKeys(owner).filter((key) => typeof key !== "string" || !OF_THE_DRIVER.test(key));
}

/** No getter runs. */
function memberOf(owner: object, key: PropertyKey): unknown {
  const descriptor = getOwnPropertyDescriptor(owner, key);
  return descriptor?.get ?? descriptor?.value;
}

/** Called before each port loads. Only the first call counts. */
export function rememberGlobals(): void {
  if (pristine) return;
  const classes = BUILT_INS.map((name) => Reflect.get(globalThis, name)).filter(Boolean);
  const owners = [globalThis, ...classes, ...classes.map((one) => one.prototype), globalThis.process?.env];
  pristine = owners
    .filter(Boolean)
    .map((owner) => [owner, new Map(keysOf(owner).map((key) => [key, memberOf(owner, key)]))]);
}

export function globalsHaveChanged(): boolean {
  return (pristine ?? []).some(([owner, members]) => {
    const keys = keysOf(owner);
    return keys.length !== members.size || keys.some((key) => !is(members.get(key), memberOf(owner, key)));
  });
}
