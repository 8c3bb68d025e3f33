// Mappings whose order is part of their value, as an OrderedDict's is: the twin of worker/calls/order.py.

/** Paths into a value. A null stands for every item of a list, or every value of a mapping. */
export type Places = (string | null)[][];

function entriesOf(value: unknown): [unknown, unknown][] {
  return value instanceof Map ? [...value] : typeof value === "object" && value !== null ? Object.entries(value) : [];
}

function addOrder(value: unknown, [step, ...rest]: Places[number]): void {
  const entries = entriesOf(value);
  if (step !== undefined) {
    for (const [key, member] of entries) if (step === null || key === step) addOrder(member, rest);
  } else if (entries.length > 1 && !Array.isArray(value)) {
    const keys = entries.map(([key]) => String(key));
    if (value instanceof Map) value.set("#order", keys);
    else Object.assign(value as object, { "#order": keys });
  }
}

/** Adds the list of its keys to each mapping at these places. The value must be a view, since it is changed. */
export function withOrder<T>(viewed: T, places: Places = []): T {
  for (const place of places) addOrder(viewed, place);
  return viewed;
}
