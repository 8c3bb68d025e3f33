// In a shard's run and under --watch, notes each path that the port uses. The twin of worker/read_log.py.

import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const READING = ["readFile", "readFileSync", "createReadStream", "openAsBlob", "existsSync", "open", "openSync"];
const WRITING = ["writeFile", "writeFileSync", "appendFile", "appendFileSync", "createWriteStream"];
const LOOKING = ["stat", "lstat", "access", "realpath", "readlink"].flatMap((name) => [name, `${name}Sync`]);
const LISTING = ["readdir", "opendir"].flatMap((name) => [name, `${name}Sync`]);

function useOf(name: string, flags: unknown): string {
  if (WRITING.includes(name) || (/^open(Sync)?$/.test(name) && /^[wa]/.test(String(flags)))) return "wrote";
  if (LISTING.includes(name)) return "listed";
  return LOOKING.includes(name) ? "looked" : "read";
}

export function logReads(log: string): void {
  const { existsSync, writeSync } = fs;
  const descriptor = fs.openSync(log, "a");
  const noted = new Set<string>();

  function note(name: string, [file, flags]: unknown[]): void {
    const isUrl = file instanceof URL && file.protocol === "file:";
    if (!isUrl && typeof file !== "string" && !Buffer.isBuffer(file)) return;
    const path = resolve(isUrl ? fileURLToPath(file) : String(file));
    const use = useOf(name, flags);
    if (noted.has(use + path) || path.includes("\0")) return;
    noted.add(use + path);
    writeSync(descriptor, `${JSON.stringify([use === "read" && !existsSync(path) ? "missed" : use, path])}\n`);
  }

  for (const functions of [fs, fs.promises] as unknown as Record<string, (...values: unknown[]) => unknown>[]) {
    for (const name of [...READING, ...WRITING, ...LOOKING, ...LISTING]) {
      const original = functions[name];
      if (!original) continue;
      functions[name] = new Proxy(original, {
        apply(target, self, values) {
          note(name, values);
          return Reflect.apply(target, self, values);
        },
      });
    }
  }
  syncBuiltinESMExports();
}
