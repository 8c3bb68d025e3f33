// Runs esbuild with the plugins that its command line lacks. toolchain/bundler.py sends the job on standard input.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, resolve } from "node:path";
import type { BuildFailure, BuildOptions, Loader, Message, OnLoadResult, PluginBuild } from "esbuild";

interface Job {
  /** The folder of the esbuild package. */
  esbuild: string;
  flags: string[];
  stdin: string;
  /** Text to use in place of a file's, by its path. */
  overlay: Record<string, string>;
  /** Whether the overlay is all that needs a plugin. */
  isPlain: boolean;
}

const TYPESCRIPT_OF: Record<string, string[]> = {
  ".js": [".ts", ".tsx"],
  ".jsx": [".tsx"],
  ".mjs": [".mts"],
  ".cjs": [".cts"],
};
const TO_A_CONSTANT = /^Cannot assign to ".*" because it is a constant$/;
const job: Job = JSON.parse(readFileSync(0, "utf8"));

function optionsOf(flags: string[]): Record<string, unknown> {
  const options: Record<string, unknown> = {};
  for (const flag of flags) {
    const [, name = "", key, value = "true"] = /^--([\w-]+)(?::([^=]*))?(?:=(.*))?$/s.exec(flag) ?? [];
    const option = name.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
    if (key) options[option] = { ...(options[option] as object), [key]: value };
    else options[option] = value === "true" || (value !== "false" && value);
  }
  return options;
}

/** As in tsc, `./util.js` means `util.ts` where both exist. */
function preferTypeScript(build: PluginBuild): void {
  build.onResolve({ filter: /\.[cm]?jsx?$/ }, async ({ path, importer, resolveDir, kind, pluginData }) => {
    if (pluginData || !/\.[cm]?tsx?$/.test(importer)) return undefined;
    const found = await build.resolve(path, { importer, resolveDir, kind, pluginData: true });
    if (found.external || found.path.includes("/node_modules/")) return undefined;
    const suffix = extname(found.path);
    const source = TYPESCRIPT_OF[suffix]?.map((other) => found.path.slice(0, -suffix.length) + other).find(existsSync);
    return source ? { path: source } : undefined;
  });
}

/** Vite's `?init` and `?url`; or else the module's exports by name, with its bytes as the default. */
function wasmModule(path: string, suffix: string): OnLoadResult {
  const data = readFileSync(path);
  const base64 = data.toString("base64");
  const bytes = `const bytes = Uint8Array.from(atob("${base64}"), (letter) => letter.charCodeAt(0));`;
  if (suffix === "?url") return { contents: `export default "data:application/wasm;base64,${base64}";` };
  if (suffix === "?init") {
    const init = "async (imports) => (await WebAssembly.instantiate(bytes, imports)).instance";
    return { contents: `${bytes} export default ${init};` };
  }
  const module = new WebAssembly.Module(data);
  const needed = [...new Set(WebAssembly.Module.imports(module).map((imported) => imported.module))];
  // One that imports from "env" or the like is meant to be instantiated by the port itself.
  if (!needed.every((name) => name.startsWith("."))) return { contents: `${bytes} export default bytes;` };
  const names = WebAssembly.Module.exports(module).map((exported) => JSON.stringify(exported.name));
  const imports = needed.map((name, index) => `${JSON.stringify(name)}: imported${index}`);
  const contents = [
    ...needed.map((name, index) => `import * as imported${index} from ${JSON.stringify(name)};`),
    `${bytes} export default bytes;`,
    `const { instance } = await WebAssembly.instantiate(bytes, { ${imports} });`,
    ...names.map((name, index) => `const e${index} = instance.exports[${name}]; export { e${index} as ${name} };`),
  ];
  return { contents: contents.join("\n"), resolveDir: dirname(path) };
}

function loadSpecially(build: PluginBuild): void {
  // Each file that passes the filter costs a trip from esbuild's process and back.
  const overlaid = Object.keys(job.overlay).map((path) => basename(path).replace(/[^\w]/gu, "."));
  build.onLoad(
    { filter: job.isPlain ? new RegExp(`(${overlaid.join("|")})$`) : /./, namespace: "file" },
    ({ path, suffix }) => {
      if (suffix === "?raw") return { contents: readFileSync(path), loader: "text" };
      if (path.endsWith(".wasm")) return wasmModule(path, suffix);
      const contents = job.overlay[path];
      return contents === undefined ? undefined : { contents, loader: extname(path).replace(/^\.[cm]?/, "") as Loader };
    },
  );
}

/**
 * JavaScript throws when an assignment to a constant runs, but esbuild refuses to bundle one.
 * So its target becomes a property that throws the same error. False if these are other errors.
 */
function throwAtConstants(errors: Message[]): boolean {
  const places = errors.flatMap(({ text, location }) => (location && TO_A_CONSTANT.test(text) ? [location] : []));
  if (!errors.length || places.length < errors.length) return false;
  for (const { file, line, column, length } of places.sort((a, b) => b.column - a.column)) {
    const path = resolve(file);
    const lines = (job.overlay[path] ?? readFileSync(path, "utf8")).split(/(?<=\n|\r(?!\n)|[\u2028\u2029])/);
    const bytes = Buffer.from(lines[line - 1] ?? "");
    const name = bytes.subarray(column, column + length);
    const setter = 'set value(_) { throw new TypeError("Assignment to constant variable."); }';
    const target = `new (class { get value() { return ${name}; } ${setter} })().value`;
    lines[line - 1] = bytes.subarray(0, column) + target + bytes.subarray(column + length);
    job.overlay[path] = lines.join("");
  }
  return true;
}

const { metafile, ...options } = optionsOf(job.flags);
const setups = job.isPlain ? [loadSpecially] : [preferTypeScript, loadSpecially];
const plugins = setups.map((setup) => ({ name: setup.name, setup }));
const stdin = { contents: job.stdin, resolveDir: process.cwd() };
const esbuild: typeof import("esbuild") = require(job.esbuild);
const build = () => esbuild.build({ ...(options as BuildOptions), stdin, plugins, metafile: true });
build()
  .catch((failure: BuildFailure) => (throwAtConstants(failure.errors ?? []) ? build() : Promise.reject(failure)))
  .then((result) => writeFileSync(metafile as string, JSON.stringify(result.metafile)))
  .catch((error) => {
    if (!error.errors?.length) console.error(error);
    process.exit(1);
  });
