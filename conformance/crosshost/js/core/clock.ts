// The case's clock, in place of the host's own: the twin of worker/surroundings/clock.py.

export const DEFAULT_NOW = Date.UTC(2025, 2, 7, 12);
const UPTIME_MILLISECONDS = 1_100_000_000;

/** Outside a case the clock is off, and the host's own shows through. */
export const clock = { isOn: false, start: DEFAULT_NOW, elapsed: 0 };

type Reader = (...values: unknown[]) => unknown;
interface Zoned {
  toPlainDateTime(): unknown;
  toPlainDate(): unknown;
  toPlainTime(): unknown;
}
interface Temporal {
  Now: { timeZoneId(): string };
  Instant: { fromEpochMilliseconds(count: number): { toZonedDateTimeISO(zone: unknown): Zoned } };
}

const now = () => clock.start + clock.elapsed;
const calendars = new WeakSet<object>();

/** Makes the owner's function of this name give something else while a case runs. */
export function duringCases(owner: object | undefined, name: string, ofCase: (...values: never[]) => unknown): void {
  if (!owner) return;
  const real = Reflect.get(owner, name) as Reader | undefined;
  const value = (...values: unknown[]) => (clock.isOn || !real ? (ofCase as Reader) : real).apply(owner, values);
  Reflect.defineProperty(owner, name, { value, configurable: true, writable: true });
}

/** For the host's own Temporal, and for a polyfill, which would make up nanoseconds. */
export function setTemporalNow(library: object | undefined): void {
  if (!library || calendars.has(library)) return;
  calendars.add(library);
  const { Now, Instant } = library as Temporal;
  const instant = () => Instant.fromEpochMilliseconds(now());
  const zoned = (zone: unknown = Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
  duringCases(Now, "instant", instant);
  duringCases(Now, "zonedDateTimeISO", zoned);
  duringCases(Now, "plainDateTimeISO", (zone) => zoned(zone).toPlainDateTime());
  duringCases(Now, "plainDateISO", (zone) => zoned(zone).toPlainDate());
  duringCases(Now, "plainTimeISO", (zone) => zoned(zone).toPlainTime());
}

export function installClock(): void {
  const Real = Date;
  const OfCase: DateConstructor = new Proxy(Real, {
    construct: (_, given, derived) =>
      Reflect.construct(Real, given.length || !clock.isOn ? given : [now()], derived === OfCase ? Real : derived),
    apply: () => new OfCase().toString(),
  });
  globalThis.Date = Real.prototype.constructor = OfCase;
  duringCases(Real, "now", now);
  duringCases(performance, "now", () => UPTIME_MILLISECONDS + clock.elapsed);
  setTemporalNow(Object(globalThis).Temporal);
}
