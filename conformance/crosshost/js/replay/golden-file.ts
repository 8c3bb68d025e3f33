// Reads a golden file where it lies: the twin of Reader in golden.py.

import { readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";
import type { Binding } from "../core/calls";
import { FNV_OFFSET } from "../core/canonical";
import { FrameBuilder } from "../core/changes";
import type { Answer } from "../core/runner";

export interface Inputs {
  /** A patch of the suite's spec. */
  spec: unknown;
  commands: unknown[];
}

export interface Entry extends Inputs {
  case: string;
  digests: string;
  port?: Inputs;
  raised?: Record<number, string>;
  getters?: Record<number, Record<string, string>>;
  details?: Answer["details"];
  frames: string[];
  packed?: string;
}

export interface Golden {
  binding?: Binding;
  /** The ancestors of the errors' classes. */
  bases?: Record<string, string[]>;
  written: Entry[];
  entries: Entry[];
}

const FORMAT = 4;
const BASE85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const REPAIR = "Restore it from version control, or record it anew: crosshost record --regenerate";

export function digestOf(text: string): string {
  let hash = FNV_OFFSET;
  for (const byte of Buffer.from(text)) hash = Math.imul(hash ^ byte, 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

export function readGolden(file: string): Golden {
  const lines = readFileSync(file, "utf8").split("\n");
  let at = 0;
  const damaged = (problem: string) => new Error(`${file}:${at}: the golden file is damaged: ${problem}. ${REPAIR}`);
  function nextLine(): string {
    while (lines[at]?.trim() === "") at++;
    return lines[at++]?.trim() ?? "";
  }
  function next() {
    const line = nextLine();
    try {
      return Object(JSON.parse(line));
    } catch {
      throw damaged(line ? "this line is not JSON" : "it is truncated");
    }
  }
  /** The command before it may hold the same key, so the digest tells where the frame begins. */
  function nextFrame(digest: string, builder: FrameBuilder): string {
    const line = nextLine();
    for (const { index, 0: key } of line.matchAll(/,"frame":/g)) {
      const frame = line.slice(index + key.length, -1);
      if (digestOf(frame) === digest) return builder.next(frame);
    }
    try {
      const { changes } = JSON.parse(line);
      const frame = typeof changes === "object" && builder.next(changes);
      if (frame && digestOf(frame) === digest) return frame;
    } catch {
      // The line is no JSON, or its changes don't fit the frame before.
    }
    throw damaged("a frame that gives its stored digest should be here");
  }

  const header = next();
  if (header.format > FORMAT)
    throw new Error(`${file}: its format is newer than these tests. Run crosshost export again.`);
  if (!header.format || header.digest !== "fnv1a32" || !Number.isInteger(header.cases))
    throw damaged("its header is wrong");
  const written = header.cases - (header.generate?.cases ?? 0);
  const entries: Entry[] = [];
  while (entries.length < header.cases) {
    const fields = next();
    if (typeof fields.case !== "string" || typeof fields.digests !== "string" || !Array.isArray(fields.commands)) {
      throw damaged("a case should be here, with its name, spec, commands and digests");
    }
    const [digests, number] = [fields.digests.split(" "), entries.length + 1 - written];
    if (number > 0 && fields.case !== `generated-${number}`) throw damaged(`generated-${number} should be here`);
    if (digests.length !== (fields.raised?.[0] ? 1 : fields.commands.length + 1)) throw damaged("a digest is missing");
    const builder = new FrameBuilder();
    const frames = fields.frames ? digests.map((digest: string) => nextFrame(digest, builder)) : [];
    entries.push({ ...fields, frames });
  }
  if (nextLine()) throw damaged(`it goes on after the ${header.cases} cases that its header counts`);
  return { binding: header.binding, bases: header.bases, written: entries.slice(0, written), entries };
}

function fromBase85(text: string): Buffer {
  const bytes = Buffer.alloc(4 * Math.ceil(text.length / 5));
  for (let group = 0; 5 * group < text.length; group++) {
    const digits = [...text.slice(5 * group, 5 * group + 5).padEnd(5, "~")];
    bytes.writeUInt32BE(
      digits.reduce((sum, digit) => 85 * sum + BASE85.indexOf(digit), 0),
      4 * group,
    );
  }
  return bytes;
}

/** Empty if the file has none for this case, or they are damaged. */
export function recordedFrames(entry: Entry): string[] {
  if (entry.frames.length || !entry.packed) return entry.frames;
  try {
    const frames = inflateSync(fromBase85(entry.packed)).toString().split("\n");
    return frames.map(digestOf).join(" ") === entry.digests ? frames : [];
  } catch {
    return [];
  }
}
