// Reads the table that html_values.py writes. Equal values are one object, and a missing value is undefined.
import { grouped, make } from "./dom.js";

const BRACKETS = { list: ["[", "]"], object: ["{", "}"], set: ["Set {", "}"] };
const LEAF_CHARACTERS = 240;

export function readValues(entries) {
  const values = [];
  for (const [kind, content, labels, numbers] of entries) {
    const members = labels && new Map(labels.map((label, n) => [label, values[numbers[n]]]));
    values.push(members ? { kind, size: content, members } : { kind, text: content });
  }
  return values;
}

/** Errors' messages are never compared, and a clash of their classes is among the finding's paths. */
export const same = (one, other) => one === other || (one?.kind === "error" && other?.kind === "error");

export function extent({ kind, size }) {
  return `${grouped(size)} ${kind === "object" ? "key" : "item"}${size === 1 ? "" : "s"}`;
}

/** The value on one line, of about `room` characters. */
export function preview(value, room) {
  if (!value.members) return value.text.length > room + 8 ? `${value.text.slice(0, room).toWellFormed()}…` : value.text;
  const parts = [];
  let left = room;
  for (const [label, member] of value.members) {
    if (left <= 0) break;
    const key = value.kind === "object" ? `${label}: ` : "";
    parts.push(key + preview(member, Math.max(left - key.length - 2, 0)));
    left -= parts.at(-1).length + 2;
  }
  if (parts.length < value.size) parts.push("…");
  return BRACKETS[value.kind].join(parts.join(", "));
}

/** A leaf's text, with the stretch marked where it parts from `other`. A long one is cut around that place. */
export function leafText(value, other) {
  const own = [...value.text];
  const theirs = other?.kind === value.kind && other !== value && value.kind !== "error" ? [...other.text] : own;
  let start = 0;
  let end = own.length;
  if (theirs !== own) {
    while (start < end && own[start] === theirs[start]) start++;
    const shift = theirs.length - end;
    while (value.kind === "string" && end > start && end + shift > start && own[end - 1] === theirs[end - 1 + shift]) {
      end--;
    }
  }
  const from = own.length > LEAF_CHARACTERS ? Math.max(start - 40, 0) : 0;
  const to = from + LEAF_CHARACTERS;
  const piece = (first, last) => own.slice(first, Math.min(last, to)).join("");
  // Marking helps only where there is much that agrees.
  const middle = start > 3 && end > start ? make("mark", {}, piece(start, end)) : piece(start, end);
  const parts = [from > 0 && "…", piece(from, start), middle, piece(end, to), to < own.length && "…"];
  return make(`span.${value.kind}`, {}, ...parts);
}
