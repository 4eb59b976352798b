// Imports point one way: model <- api <- kinds <- the rest, and automation <- cli.
const within = (...folders) => `^provider/(${folders.join("|")})/`;

const importsOnly = (folder, ...others) => ({
  name: `${folder}-imports-only-${others.join("-and-") || "itself"}`,
  from: { path: within(folder) },
  to: { path: "^provider/", pathNot: within(folder, ...others) },
});

const importedOnlyBy = (folder, ...others) => ({
  name: `${folder}-is-imported-only-by-${others.join("-and-") || "itself"}`,
  from: { path: "^provider/", pathNot: within(folder, ...others) },
  to: { path: within(folder) },
});

const rules = [
  importsOnly("model"),
  importsOnly("api", "model"),
  importsOnly("kinds", "model", "api"),
  // The emulator shares no code with the client, so that it can catch the client's mistakes.
  importsOnly("emulator"),
  importedOnlyBy("emulator", "cli"),
  importedOnlyBy("automation", "cli"),
  importedOnlyBy("cli"),
  {
    name: "no-pulumi-in-the-core",
    from: { path: within("model", "api", "kinds", "files", "emulator") },
    to: { path: "node_modules/@pulumi/", reachable: true },
  },
  {
    name: "no-io-in-the-model",
    from: { path: within("model") },
    to: { path: "^(fs|net|https?|child_process)(/|$)|node_modules/undici/" },
  },
  {
    name: "no-cycles",
    from: {},
    to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
  },
  {
    name: "only-what-users-install",
    from: {},
    to: { dependencyTypes: ["npm-dev", "npm-no-pkg"], dependencyTypesNot: ["npm-peer"] },
  },
];

module.exports = {
  forbidden: rules.map((rule) => ({ severity: "error", ...rule })),
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["require", "node", "default"] },
  },
};
