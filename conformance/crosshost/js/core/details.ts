// What is compared only where both sides have it, and so can't be in a frame: the twin of worker/calls/details.py.

import { encode, lastText } from "./canonical";

type Steps = (string | number)[];
export type Detail = [steps: Steps, text: string];
type Fields = [name: string, text: string][];

/** Since the runner last looked. */
export const details: Detail[] = [];
/** What stands for each error that was viewed, with the error's fields. */
export const viewedErrors = new Map<unknown, Fields>();

/** The canonical texts of these members. One that has none, such as a socket, is left out. */
export function fieldsOf(error: object, names: string[], view: (value: unknown) => unknown): Fields {
  return names.flatMap((name): Fields => {
    try {
      const value = Reflect.get(error, name);
      if (value instanceof Error || name === "message" || name === "stack") return [];
      encode(view(value));
      return [[name, lastText()]];
    } catch {
      return [];
    }
  });
}

/** What a frame has where an error is a value. */
export function inPlaceOfError(fields: Fields): object {
  const marker = { "#error": true };
  viewedErrors.set(marker, fields);
  return marker;
}

export function noteRows(result: unknown): void {
  const [first, second] = Array.isArray(result) ? result : [];
  if (first === second && !Object.isFrozen(first)) details.push([["result", "#rows"], '"one and the same object"']);
}

function* within(value: unknown, steps: Steps): Generator<Detail> {
  const fields = viewedErrors.get(value);
  if (fields) for (const [name, text] of fields) yield [[...steps, name], text];
  else if (Array.isArray(value)) for (const [at, item] of value.entries()) yield* within(item, [...steps, at]);
  else if (typeof value === "object" && value !== null) {
    for (const [key, member] of value instanceof Map ? value : Object.entries(value)) {
      yield* within(member, [...steps, String(key)]);
    }
  }
}

export function takeDetails(frame?: object): Detail[] {
  const taken = [...details.splice(0), ...(viewedErrors.size ? within(frame, []) : [])];
  viewedErrors.clear();
  return taken;
}
