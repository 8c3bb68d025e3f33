// Makes Node find a port's imports as a bundler does: by path aliases, and with no ending or tsc's ending.

import type { ResolveHook } from "node:module";
import * as modules from "node:module";
import { dirname, resolve as resolvePath } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Aliases, isFile } from "../node/tsconfig";

const ENDINGS = [".tsx", ".ts", ".jsx", ".js", ".json"];
const aliases = new Aliases();
let registered = false;

function filesMeantBy(path: string, importer: string): string[] {
  const sources = /\.[cm]?tsx?$/.test(importer) ? [path.replace(/\.([cm]?)js(x?)$/, ".$1ts$2")] : [];
  return [...sources, path, ...[path, `${path}/index`].flatMap((stem) => ENDINGS.map((ending) => stem + ending))];
}

/** Node calls this on a thread of its own, where it has loaded the runtime a second time. */
export const resolve: ResolveHook = (specifier, context, next) => {
  const parent = context.parentURL ?? "";
  if (!parent.startsWith("file:") || parent.includes("/node_modules/")) return next(specifier, context);
  const importer = fileURLToPath(parent);
  const paths = specifier.startsWith(".")
    ? [resolvePath(dirname(importer), specifier)]
    : aliases.targets(specifier, importer);
  const file = paths.flatMap((path) => filesMeantBy(path, importer)).find(isFile);
  return next(file ? pathToFileURL(file).href : specifier, context);
};

/** For node:test. Node has had `register` since 20.6. */
export function resolveAsABundler(): void {
  if (!registered) modules.register?.(import.meta.url);
  registered = true;
}
