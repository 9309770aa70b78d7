// Has Node tell a hook's CommonJS files from its ES modules by their syntax, as it does in the hook's own
// repository, and not by the "type" in the project's package.json.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { fileURLToPath, pathToFileURL } = require("url");
const vm = require("vm");

const HOOK_FOLDER = process.env.SUPERAGENT_NODE_SCOPE;
const UNSETTLED_EXIT_CODE = 13;

// Whether this is a file of the hook that no package.json of the hook covers.
function isUnscoped(file) {
  if (!file.startsWith(HOOK_FOLDER + path.sep) || ![".js", ""].includes(path.extname(file))) return false;
  for (let folder = path.dirname(file); folder !== HOOK_FOLDER; folder = path.dirname(folder)) {
    if (fs.existsSync(path.join(folder, "package.json"))) return false;
  }
  return true;
}

function formatOf(source) {
  try {
    vm.compileFunction(source, ["exports", "require", "module", "__filename", "__dirname"]);
    return "commonjs";
  } catch {
    // A mistake in a CommonJS file must be reported as that.
    return /\b(import|export|await)\b/.test(source) ? "module" : "commonjs";
  }
}

function withFormat(resolved) {
  if (!resolved.url.startsWith("file:")) return resolved;
  const file = fileURLToPath(resolved.url);
  if (!isUnscoped(file)) return resolved;
  return { ...resolved, format: formatOf(fs.readFileSync(file, "utf8")) };
}

// This starts a thread in older versions of Node, so it waits until a file may need it.
let coversImports = false;
function coverImports() {
  if (coversImports) return;
  coversImports = true;
  if (Module.registerHooks) {
    Module.registerHooks({ resolve: (name, context, next) => withFormat(next(name, context)) });
  } else {
    Module.register?.("./scope.mjs", pathToFileURL(__filename));
  }
}

function coverRequires() {
  const loadJs = Module._extensions[".js"];
  Module._extensions[".js"] = (loading, file) => {
    if (!file.startsWith(HOOK_FOLDER + path.sep)) return loadJs(loading, file);
    const source = fs.readFileSync(file, "utf8");
    if (/\bimport\b/.test(source)) coverImports();
    return isUnscoped(file) ? loading._compile(source, file) : loadJs(loading, file);
  };
}

// As in Node itself, a top-level `await` that never ends is a failure.
function importMain(file) {
  const failAsUnsettled = () => (process.exitCode ??= UNSETTLED_EXIT_CODE);
  process.once("beforeExit", failAsUnsettled);
  import(pathToFileURL(file)).then(() => process.off("beforeExit", failAsUnsettled));
}

function coverMainScript() {
  const runMain = Module.runMain;
  Module.runMain = (main = process.argv[1]) => {
    const file = Module._findPath(path.resolve(main), null, true);
    if (!file || !file.startsWith(HOOK_FOLDER + path.sep)) return runMain(main);
    if (isUnscoped(file) && formatOf(fs.readFileSync(file, "utf8")) === "commonjs") {
      return Module._load(file, null, true);
    }
    coverImports();
    // `runMain` would choose its loader by the project's "type".
    if (isUnscoped(file)) return importMain(file);
    return runMain(main);
  };
}

if (HOOK_FOLDER) {
  coverRequires();
  coverMainScript();
}
module.exports = { withFormat };
