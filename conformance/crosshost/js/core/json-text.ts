// Reads the value that a text holds, for the rule "json": the twin of compare/json_text.py.

import { MAX_DEPTH } from "./limits";

const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|(-?\d[\d.eE+-]*)|[[\]{}]/g;
const NUMBER = /^(-?)(\d+)(?:\.(\d+))?(?:e([-+]?\d{1,9}))?$/i;

/** Both "1.50" and "0.15e1" give "15e-1". */
function oneSpelling(token: string): string {
  const parts = NUMBER.exec(token);
  if (!parts) throw new RangeError("the exponent is too long");
  const [, sign, whole, fraction = "", exponent = "0"] = parts;
  const padded = (whole + fraction).replace(/^0+/, "");
  const digits = padded.replace(/0+$/, "");
  const power = Number(exponent) - fraction.length + padded.length - digits.length;
  return digits ? `${sign}${digits}${power ? `e${power}` : ""}` : "0";
}

/** A double if that loses no digit, and otherwise a Decimal, which no double equals. */
function storedNumber(token: string): string {
  const [number, exact] = [Number(token), oneSpelling(token)];
  return Number.isFinite(number) && oneSpelling(String(number)) === exact ? String(number) : `{"#decimal":"${exact}"}`;
}

/** In stored form. Undefined if the text is no JSON, or has a key twice in one object. */
export function heldIn(text: string): unknown {
  // The keys so far of each list and object that is open.
  const open: Set<string>[] = [];
  function stored(token: string, quoted?: string, colon?: string, number?: string): string {
    if (number) return storedNumber(number);
    if (quoted && colon) {
      const [key, keys] = [JSON.parse(quoted) as string, open.at(-1) as Set<string>];
      if (keys.has(key)) throw new SyntaxError("a key is there twice");
      keys.add(key);
      // A key gains a "#", so that it is never taken for a tag.
      return key.startsWith("#") ? `"#${token.slice(1)}` : token;
    }
    if (token === "]" || token === "}") open.pop();
    else if (!quoted && open.push(new Set()) > MAX_DEPTH) throw new RangeError("it is nested too deeply");
    return token;
  }
  try {
    // TOKEN splits only sound JSON rightly.
    JSON.parse(text);
    return JSON.parse(text.replace(TOKEN, stored));
  } catch {
    return undefined;
  }
}
