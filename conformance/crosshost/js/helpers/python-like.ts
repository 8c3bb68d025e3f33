// Functions that do what Python does. A patch adds to the port those that it needs, without `export`.
// For a JavaScript port the types are cut out by a pattern, so they are kept simple: see triage/repair/edit.py.
// biome-ignore-all lint/suspicious/noExplicitAny: these must fit whatever types the port has

export function mod(a: number, n: number): number {
  const rest = a % n;
  return rest !== 0 && rest < 0 !== n < 0 ? rest + n : rest;
}

export function floorDiv(a: number, n: number): number {
  return Math.round((a - mod(a, n)) / n);
}

export function modPow(base: number, exponent: number, modulus: number): number {
  let [result, square] = [1n, BigInt(base)];
  for (let rest = BigInt(exponent); rest > 0n; rest >>= 1n) {
    if (rest & 1n) result = (result * square) % BigInt(modulus);
    square = (square * square) % BigInt(modulus);
  }
  return mod(Number(result), modulus);
}

export function roundHalfEven(x: number, digits = 0): number {
  const isTie = Math.abs(x * 2 ** (digits + 1)) % 2 === 1;
  return isTie ? (2 * Math.round((x * 10 ** digits) / 2)) / 10 ** digits : Number(x.toFixed(digits));
}

export function roundAsDecimal(x: number, digits: number, halfEven = false): number {
  if (Number(x.toFixed(digits + 1)) !== x) return Number(x.toFixed(digits));
  const [mantissa, exponent] = Math.abs(x).toExponential().split("e");
  const shifted = Number(`${mantissa}e${Number(exponent) + digits}`);
  return (Math.sign(x) * (halfEven ? roundHalfEven(shifted) : Math.round(shifted))) / 10 ** digits;
}

export function signedFixed(x: number, digits: number): string {
  return (Object.is(x, -0) ? "-" : "") + x.toFixed(digits);
}

export function compareValues(a: any, b: any): number {
  if (typeof a === "string") {
    const [left, right] = [a, b].map((text) => [...text].map((letter) => letter.codePointAt(0)));
    return compareValues(left, right);
  }
  if (!Array.isArray(a)) return a < b ? -1 : Number(a > b);
  const orders = a.slice(0, b.length).map((item, index) => compareValues(item, b[index]));
  return orders.find(Boolean) ?? a.length - b.length;
}

export function equalValues(a: any, b: any): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  if (a instanceof Date) return Number(a) === Number(b);
  if (a instanceof Set) return a.size === b.size && [...a].every((item) => b.has(item));
  if (a instanceof Map) return equalValues(Object.fromEntries(a), Object.fromEntries(b));
  const keys = Object.keys(a);
  if (keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && equalValues(a[key], b[key]));
}

export function isTruthy(value: any): boolean {
  if (typeof value !== "object" || value === null) return Number.isNaN(value) || Boolean(value);
  return (value.size ?? Object.keys(value).length) > 0;
}

export function splitAtMost(text: string, separator: string, times: number): string[] {
  const parts = text.split(separator);
  return parts.length > times ? [...parts.slice(0, times), parts.slice(times).join(separator)] : parts;
}

export function quoteForUrl(text: string, safe = ""): string {
  const quoted = encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
  return quoted.replace(/%../g, (code) => {
    const character = String.fromCharCode(Number.parseInt(code.slice(1), 16));
    return safe.includes(character) ? character : code.toUpperCase();
  });
}

export function base64OfUtf8(text: string): string {
  return btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
}

export function utf8OfBase64(text: string): string {
  return new TextDecoder().decode(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)));
}

export function jsonLikePython(value: any, spaces = true, sortKeys = false, ascii = true): string {
  const write = (inner: any) => jsonLikePython(inner, spaces, sortKeys, ascii);
  const gap = spaces ? " " : "";
  if (Array.isArray(value)) return `[${value.map(write).join(`,${gap}`)}]`;
  if (typeof value === "object" && value !== null) {
    const keys = sortKeys ? Object.keys(value).sort(compareValues) : Object.keys(value);
    return `{${keys.map((key) => `${write(key)}:${gap}${write(value[key])}`).join(`,${gap}`)}}`;
  }
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return ascii ? JSON.stringify(value).replace(/[^ -~]/g, escaped) : JSON.stringify(value);
}

export function isoFormat(moment: Date, offset: string): string {
  return moment.toISOString().replace(/\.(\d+)Z/, (_, ms) => (ms === "000" ? "" : `.${ms}000`) + offset);
}

export function parseAsUtc(text: string): Date {
  return new Date(/[T ]\d\d:[\d:.]+$/.test(text) ? `${text.replace(" ", "T")}Z` : text);
}

export function parseDay(text: string): Date | null {
  const [year, month, day] = (/^(\d{4})-(\d\d?)-(\d\d?)$/.exec(text) ?? []).slice(1).map(Number);
  const parsed = new Date(0);
  parsed.setUTCFullYear(Number(year), Number(month) - 1, day);
  return year && parsed.getUTCMonth() + 1 === month && parsed.getUTCDate() === day ? parsed : null;
}

export function setMonthWithin(date: Date, month: number): void {
  const day = date.getUTCDate();
  date.setUTCMonth(month);
  if (date.getUTCDate() !== day) date.setUTCDate(0);
}
