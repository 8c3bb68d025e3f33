// Canonical text (RFC 8785, plus tags) and its digest: the same bytes as values/canonical.py.
// Bytes go straight into one buffer.

import { MAX_DEPTH, MAX_FRAME_BYTES } from "./limits";
import { shapeOf } from "./shapes";

/** A value that has no canonical text. Each container that it passes through adds to the path. */
export class ValueProblem extends Error {
  steps: (string | number)[] = [];
}

export const FNV_OFFSET = 0x811c9dc5 | 0;

const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;
const utf8 = new TextEncoder();
const decoder = new TextDecoder();
const { stringify } = JSON;

const parents: object[] = [];
let bytes = new Uint8Array(1 << 16);
let size = 0;

/** Encodes a value, and returns its digest. `lastText` gives the text until the next call. */
export function encode(value: unknown): number {
  begin();
  write(value, 0);
  return finish();
}

/** The same for a frame, without building one. */
export function encodeFrame(raised: boolean, result: unknown, state: unknown): number {
  begin();
  if (raised) ascii('{"error":true');
  else {
    ascii('{"result":');
    writeMember("result", result, 1);
  }
  ascii(',"state":');
  writeMember("state", state, 1);
  byte(0x7d);
  return finish();
}

/** Carries a hash on over a value at this depth of a frame. Returns the new hash, and the value's size in bytes. */
export function hashOnward(hash: number, value: unknown, depth: number): [hash: number, bytes: number] {
  begin();
  write(value, depth);
  return [finish(hash), size];
}

export function lastText(): string {
  return decoder.decode(bytes.subarray(0, size));
}

function begin(): void {
  size = 0;
  parents.length = 0;
}

function finish(start = FNV_OFFSET): number {
  if (size > MAX_FRAME_BYTES) throw tooLarge();
  const buffer = bytes;
  let hash = start;
  for (let at = 0, end = size; at < end; at++) hash = Math.imul(hash ^ (buffer[at] as number), 0x01000193);
  return hash;
}

function tooLarge(): ValueProblem {
  return new ValueProblem(`makes the frame larger than ${MAX_FRAME_BYTES / 2 ** 20} MB, the limit`);
}

function reserve(count: number): void {
  if (size + count <= bytes.length) return;
  if (size > MAX_FRAME_BYTES || count > 4 * MAX_FRAME_BYTES) throw tooLarge();
  const larger = new Uint8Array(2 * (size + count));
  larger.set(bytes.subarray(0, size));
  bytes = larger;
}

function byte(code: number): void {
  reserve(1);
  bytes[size++] = code;
}

function ascii(text: string): void {
  reserve(text.length);
  const buffer = bytes;
  let at = size;
  for (let index = 0; index < text.length; index++) buffer[at++] = text.charCodeAt(index);
  size = at;
}

function copy(piece: ArrayLike<number>): void {
  reserve(piece.length);
  const buffer = bytes;
  let at = size;
  for (let index = 0; index < piece.length; index++) buffer[at++] = piece[index] as number;
  size = at;
}

function writeString(text: string): void {
  reserve(text.length + 2);
  const buffer = bytes;
  let at = size;
  buffer[at++] = 0x22;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code < 0x20 || code > 0x7e || code === 0x22 || code === 0x5c) {
      const quoted = stringify(text);
      reserve(3 * quoted.length);
      size += utf8.encodeInto(quoted, bytes.subarray(size)).written;
      return;
    }
    buffer[at++] = code;
  }
  buffer[at++] = 0x22;
  size = at;
}

function write(value: unknown, depth: number): void {
  if (typeof value === "number") ascii(Number.isFinite(value) ? String(value) : `{"#number":"${value}"}`);
  else if (typeof value === "string") writeString(value);
  else if (typeof value === "boolean") ascii(value ? "true" : "false");
  else if (value === null) ascii("null");
  else if (typeof value === "object") writeContainer(value, depth);
  else if (value === undefined) ascii('{"#undefined":true}');
  else if (typeof value === "bigint") {
    // Numbers compare by value, so an integer that a double holds exactly is written as that double.
    const double = Number(value);
    ascii(Number.isFinite(double) && BigInt(double) === value ? String(double) : `{"#bigint":"${value}"}`);
  } else throw unsupported(typeof value);
}

function unsupported(kind: string): ValueProblem {
  return new ValueProblem(`is of the type ${kind}, which hosts can't compare`);
}

function writeMember(step: string | number, value: unknown, depth: number): void {
  try {
    write(value, depth);
  } catch (error) {
    if (error instanceof ValueProblem) error.steps.unshift(step);
    throw error;
  }
}

function writeContainer(value: object, depth: number): void {
  for (let level = 0; level < depth; level++) {
    if (parents[level] === value) throw new ValueProblem("contains itself (a cycle)");
  }
  if (depth >= MAX_DEPTH) throw new ValueProblem(`is nested more than ${MAX_DEPTH} levels deep, the limit`);
  parents[depth] = value;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Array.prototype) writeList(value as unknown[], depth + 1);
  else if (prototype === Object.prototype) writeObject(value, depth + 1);
  else {
    const fields = addedFields(value);
    if (fields) {
      ascii('{"#fields":');
      writeObject(fields, depth + 1);
      ascii(',"#items":');
    }
    writeInstance(value, depth + 1);
    if (fields) byte(0x7d);
  }
}

/** The public properties that a subclass of a container keeps beside its items. */
export function addedFields(value: object): object | undefined {
  const isArray = Array.isArray(value);
  if (!isArray && !(value instanceof Map) && !(value instanceof Set)) return undefined;
  const fields = Object.entries(value).filter(
    ([name, member]) => name[0] !== "_" && typeof member !== "function" && !(isArray && /^\d+$/.test(name)),
  );
  return fields.length ? Object.fromEntries(fields) : undefined;
}

function writeList(items: ArrayLike<unknown>, depth: number): void {
  byte(0x5b);
  for (let index = 0; index < items.length; index++) {
    if (index) byte(0x2c);
    writeMember(index, items[index], depth);
  }
  byte(0x5d);
}

function writeObject(value: object, depth: number): void {
  const { members } = shapeOf(Object.keys(value));
  if (members.length === 0) byte(0x7b);
  for (const { key, label } of members) {
    copy(label);
    writeMember(key, (value as Record<string, unknown>)[key], depth);
  }
  byte(0x7d);
}

function writeInstance(value: object, depth: number): void {
  if (Array.isArray(value)) writeList(value, depth);
  else if (value instanceof Map) writeObject(mapToObject(value), depth);
  else if (value instanceof Set) writeSet(value, depth);
  else if (value instanceof Date) {
    ascii(`{"#instant":"${Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString()}"}`);
  } else if (value instanceof ArrayBuffer) writeBytes(new Uint8Array(value));
  else if (value instanceof Uint8Array || value instanceof DataView) {
    writeBytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  } else if (ArrayBuffer.isView(value)) writeList(value as unknown as ArrayLike<unknown>, depth);
  else {
    const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (kind !== "Object") throw unsupported(kind);
    writeObject(value, depth);
  }
}

function writeBytes(data: Uint8Array): void {
  ascii('{"#bytes":"');
  for (const code of data) ascii(code.toString(16).padStart(2, "0"));
  ascii('"}');
}

function mapToObject(map: Map<unknown, unknown>): object {
  const object: Record<string, unknown> = Object.create(null);
  for (const [key, member] of map) {
    if (typeof key !== "string" && typeof key !== "bigint" && !Number.isInteger(key)) {
      const shown = typeof key === "object" && key ? "that is an object" : String(key);
      throw new ValueProblem(`has the key ${shown}, but keys must be strings or integers`);
    }
    const name = typeof key === "string" ? key : String(BigInt(key as number));
    if (name in object) throw new ValueProblem(`has the key '${name}' twice, as a string and as an integer`);
    object[name] = member;
  }
  return object;
}

/** The members' texts, if they are all ASCII, where the order of texts is that of their bytes. */
function plainTexts(set: Set<unknown>): string[] | undefined {
  const texts: string[] = [];
  for (const member of set) {
    if (Number.isFinite(member)) texts.push(String(member));
    else if (typeof member === "string" && NEEDS_NO_ESCAPE.test(member)) texts.push(`"${member}"`);
    else return undefined;
  }
  return texts;
}

function writeSet(set: Set<unknown>, depth: number): void {
  const texts = plainTexts(set);
  if (texts) {
    ascii(`{"#set":[${texts.sort().join(",")}]}`);
    return;
  }
  ascii('{"#set":[');
  const start = size;
  const members = Array.from(set, (member) => {
    write(member, depth);
    const text = bytes.slice(start, size);
    size = start;
    return text;
  });
  members.sort(compareBytes).forEach((text, index) => {
    if (index) byte(0x2c);
    copy(text);
  });
  ascii("]}");
}

function compareBytes(left: Uint8Array, right: Uint8Array): number {
  for (let at = 0; at < left.length && at < right.length; at++) {
    if (left[at] !== right[at]) return (left[at] as number) - (right[at] as number);
  }
  return left.length - right.length;
}
