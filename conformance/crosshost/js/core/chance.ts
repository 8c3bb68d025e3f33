// The case's chance, in place of the host's own: the twin of worker/surroundings/chance.py.

import { duringCases } from "./clock";

const [NUMBERS, UUIDS, BYTES] = [0, 1, 2] as const;

let seed = 0;
const taken: [number, number, number] = [0, 0, 0];

function mixed(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x7feb352d);
  const twice = Math.imul(once ^ (once >>> 15), 0x846ca68b);
  return (twice ^ (twice >>> 16)) >>> 0;
}

const word = (stream: 0 | 1 | 2) => mixed((mixed(seed ^ stream) + Math.imul(++taken[stream], 0x9e3779b9)) | 0);

export function beginChance(from: number): void {
  seed = from >>> 0;
  taken.fill(0);
}

export const randomNumber = () => ((word(NUMBERS) >>> 5) * 2 ** 26 + (word(NUMBERS) >>> 6)) / 2 ** 53;

export function randomFill<View extends ArrayBufferView>(view: View): View {
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  for (let index = 0; index < bytes.length; index++) bytes[index] = word(BYTES) >>> 24;
  return view;
}

export function randomUUID(): string {
  const bytes = Array.from({ length: 16 }, () => word(UUIDS) >>> 24);
  const marked = bytes.map((byte, at) => (at === 6 ? (byte & 0x0f) | 0x40 : at === 8 ? (byte & 0x3f) | 0x80 : byte));
  const digits = marked.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export function installChance(): void {
  duringCases(Math, "random", randomNumber);
  duringCases(globalThis.crypto, "randomUUID", randomUUID);
  duringCases(globalThis.crypto, "getRandomValues", randomFill);
}
