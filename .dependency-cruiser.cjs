// Imports point one way. docs/development.md has the map.
const within = (...folders) => `^provider/(${folders.join("|")})/`;

/** Each of these layers may import the ones before it. */
const BASE = ["core", "access", "api", "kinds", "state", "records", "account"];

/** What each folder above those layers may import besides them. Nothing imports runtime/ or cli/. */
const ABOVE_THE_BASE = {
  runtime: ["files/project", "files/rules"],
  files: [],
  commands: [],
  pipeline: ["commands", "files"],
  "sdk/policy": [],
  "sdk/resources": ["files"],
  "sdk/data": ["sdk/resources"],
  automation: ["pipeline", "commands", "files"],
  cli: ["automation", "pipeline", "commands", "files", "emulator"],
};

const importsOnly = (folder, allowed) => ({
  name: `${folder}-imports-only-${allowed.join("-").replaceAll("/", "-") || "itself"}`,
  from: { path: within(folder) },
  to: { path: "^provider/", pathNot: within(folder, ...allowed) },
});

const rules = [
  ...BASE.map((folder, index) => importsOnly(folder, BASE.slice(0, index))),
  ...Object.entries(ABOVE_THE_BASE).map(([folder, allowed]) => importsOnly(folder, [...BASE, ...allowed])),
  // The emulator shares no knowledge of the API with the client, so that it can catch the client's mistakes.
  {
    name: "emulator-imports-only-the-check-of-options",
    from: { path: within("emulator") },
    to: { path: "^provider/", pathNot: [within("emulator"), "^provider/core/options\\.ts$"] },
  },
  {
    name: "the-entry-point-imports-only-what-programs-run",
    from: { path: "^provider/index\\.ts$" },
    to: { path: "^provider/", pathNot: within("access", "sdk/resources", "sdk/data") },
  },
  {
    name: "every-folder-has-a-rule",
    from: { path: "^provider/[^/]+/", pathNot: within(...BASE, ...Object.keys(ABOVE_THE_BASE), "emulator") },
    to: {},
  },
  {
    name: "no-pulumi-in-the-base",
    from: { path: within(...BASE, "files", "commands", "emulator") },
    to: { path: "node_modules/@pulumi/", reachable: true },
  },
  {
    name: "no-io-in-the-pure-layers",
    from: { path: within("core", "access", "state") },
    to: { path: "^(fs|net|https?|child_process)(/|$)" },
  },
  {
    name: "no-cycles-between-files",
    from: {},
    to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
  },
  {
    name: "no-cycles-between-folders",
    scope: "folder",
    from: {},
    to: { circular: true },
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
