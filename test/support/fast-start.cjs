// Tests preload this into the Node processes that they start. Every engine run loads Pulumi's SDK twice, in the program
// and in the provider, and without this file the loading takes longer than the run.
const { createHash } = require("node:crypto");
const { existsSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const Module = require("node:module");
const { dirname, join } = require("node:path");
const { deserialize, serialize } = require("node:v8");
const { Script } = require("node:vm");

const checkout = join(__dirname, "../../");

/** The SDK loads these at its start, but needs them only to serialize functions, to trace or to run the CLI. */
const RARELY_USED =
  /^@npmcli\/arborist$|^normalize-package-data$|typescript-shim$|^@opentelemetry\/(?!api$)|^\.\/automation$/;

function loadOnFirstUse() {
  const { require: load } = Module.prototype;
  Module.prototype.require = function (id) {
    if (!this.filename?.includes("/@pulumi/pulumi/")) return load.call(this, id);
    // This starts a debugger, which slows all that follows. Serializing a function starts it too, when it is needed.
    if (id === "../../runtime/closure/v8Hooks") return { isInitializedAsync: async () => {} };
    // This maps every frame of a stack trace to the SDK's TypeScript, and the SDK takes a trace for each resource.
    if (id === "source-map-support/register") return {};
    if (!RARELY_USED.test(id)) return load.call(this, id);
    // The SDK imports through TypeScript's helpers, which leave an object with `__esModule` as it is.
    const loaded = () => load.call(this, id);
    const exported = (key) => (key === "default" && !loaded().__esModule ? loaded() : loaded()[key]);
    return new Proxy({}, { get: (_, key) => key === "__esModule" || exported(key) });
  };
}

/**
 * Keeps in one file where the checkout's modules are, their source and their compiled code. Nothing in it is checked
 * against the disk, so the file must not outlive the test run.
 */
function cacheModules(file) {
  const { paths, modules } = existsSync(file) ? deserialize(readFileSync(file)) : { paths: {}, modules: {} };
  const uncached = new Map();

  const resolve = Module._resolveFilename;
  Module._resolveFilename = function (id, parent, isMain, options) {
    const key = !options?.paths && parent?.filename?.startsWith(checkout) && `${parent.path} ${id}`;
    const path = paths[key] ?? resolve.call(this, id, parent, isMain, options);
    if (key && path.startsWith(checkout)) paths[key] = path;
    return path;
  };

  function execute(module, filename, { source, cachedData }) {
    const script = new Script(Module.wrap(source), { filename, cachedData });
    if (!cachedData) uncached.set(filename, { source, script });
    const require = Object.assign((id) => module.require(id), Module.createRequire(filename));
    script.runInThisContext().call(module.exports, module.exports, require, module, filename, dirname(filename));
  }

  const read = Module._extensions[".js"];
  Module._extensions[".js"] = (module, filename) =>
    modules[filename] ? execute(module, filename, modules[filename]) : read(module, filename);

  const compile = Module.prototype._compile;
  Module.prototype._compile = function (source, filename, format) {
    // Code from a cache cannot call import().
    const isCacheable = filename.startsWith(checkout) && format !== "module" && !/^#!|\bimport\(/.test(source);
    return isCacheable ? execute(this, filename, { source }) : compile.call(this, source, filename, format);
  };

  // Code that is saved after it has run includes the functions that were called.
  function save() {
    if (uncached.size === 0) return;
    for (const [name, { source, script }] of uncached)
      modules[name] = { source, cachedData: script.createCachedData() };
    uncached.clear();
    writeFileSync(`${file}.${process.pid}`, serialize({ paths, modules }));
    renameSync(`${file}.${process.pid}`, file);
  }
  process.on("exit", save);
  // The engine kills a provider, which therefore never sees "exit".
  setInterval(save, 500).unref();
}

const [, entryPoint] = process.argv;
const folder = process.env.TEST_MODULE_CACHE;
loadOnFirstUse();
// Node 22 and later have a cache of their own.
if (folder && entryPoint && !Module.enableCompileCache) {
  cacheModules(join(folder, createHash("sha1").update(entryPoint).digest("hex")));
}
