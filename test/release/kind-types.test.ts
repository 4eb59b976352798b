import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import ts from "typescript";
import { expect, it } from "vitest";

const root = resolve(import.meta.dirname, "../..");
const source = (file: string) => resolve(root, "provider", file);

/** A mistake replaces `from` with `to` in `file`. The compiler must then say `error`, there or in `reportedIn`. */
type Mistake = { file: string; from: string | RegExp; to?: string; error: string; reportedIn?: string };

const missingArgument = (kind: string, name: string, file = kind): Mistake => ({
  file: `sdk/resources/${file}.ts`,
  from: new RegExp(`^  ${name}\\??: .*\n`, "m"),
  error: `missing argument: ${name}`,
  reportedIn: `sdk/resources/${kind}.ts`,
});

const missingOutput = (kind: string, name: string): Mistake => ({
  file: `sdk/resources/${kind}.ts`,
  from: new RegExp(`^  declare readonly ${name}: .*\n`, "m"),
  error: `missing output: ${name}`,
});

const mistakes: Record<string, Mistake[]> = {
  "a field that is misspelt in the table": [
    "kinds/memory-store/index.ts",
    "kinds/memory-store/schema.ts",
    "sdk/resources/memory-store.ts",
  ].map((reportedIn) => ({
    file: "kinds/memory-store/definition.ts",
    from: "description:",
    to: "descripton:",
    error: "descript",
    reportedIn,
  })),
  "a field that is misspelt where it is used": [
    { file: "kinds/vault/index.ts", from: "spec.displayName", to: "spec.displayNam", error: "displayNam" },
    { file: "kinds/environment/index.ts", from: "args.config", to: "args.confg", error: "confg" },
    { file: "kinds/deployment/index.ts", from: "[].fileId", to: "[].fileID", error: "fileID" },
    { file: "kinds/skill/index.ts", from: 'nameField: "displayTitle"', to: 'nameField: "title"', error: "title" },
  ],
  "a field that is left out of the arguments": [
    missingArgument("agent", "system", "agent-args"),
    missingArgument("credential", "auth"),
    missingArgument("deployment", "budget", "deployment-args"),
    missingArgument("environment", "config"),
    missingArgument("file", "path"),
    missingArgument("memory-store", "description"),
    missingArgument("skill", "displayTitle"),
    missingArgument("vault", "displayName"),
  ],
  "a field that is left out of the outputs": [
    missingOutput("agent", "system"),
    missingOutput("credential", "auth"),
    missingOutput("deployment", "budget"),
    missingOutput("environment", "config"),
    missingOutput("file", "name"),
    missingOutput("memory-store", "description"),
    missingOutput("skill", "displayTitle"),
    missingOutput("vault", "displayName"),
  ],
  "an argument or an output that the kind does not have": [
    { file: "sdk/resources/vault.ts", from: "  metadata?:", to: "  color?: string;\n$&", error: "no field: color" },
    { file: "sdk/resources/memory-store.ts", from: "totalSize: true,", error: "totalSize" },
  ],
  "a field that is left out of a request, a reply or the schema": [
    { file: "kinds/credential/index.ts", from: "auth: toSnake(auth)", error: "auth" },
    { file: "kinds/deployment/wire.ts", from: /tunnel_id: spec.*/, error: "tunnel_id" },
    { file: "kinds/environment/index.ts", from: ", config: toSnake(config)", error: "config" },
    { file: "kinds/file/index.ts", from: "= { name };", to: "= {};", error: "name" },
    { file: "kinds/skill/index.ts", from: "display_title: spec.displayTitle", error: "display_title" },
    { file: "kinds/vault/index.ts", from: "display_name: spec.displayName", error: "display_name" },
    { file: "kinds/memory-store/index.ts", from: ", description: reply.description", error: "description" },
    { file: "kinds/deployment/schema.ts", from: /paused: z.*/, error: "paused" },
  ],
};

const reportingFile = ({ file, reportedIn = file }: Mistake) => source(reportedIn);
const checkedFiles = [...new Set(Object.values(mistakes).flat().map(reportingFile))];

// The edits exist only in memory. One language service serves all cases, so each other file is parsed once.
const edits = new Map<string, string>();
const config = JSON.parse(readFileSync(resolve(root, "tsconfig.json"), "utf8"));
const { options } = ts.convertCompilerOptionsFromJson({ ...config.compilerOptions, declaration: false }, root);
const service = ts.createLanguageService({
  ...ts.sys,
  useCaseSensitiveFileNames: () => true,
  getCompilationSettings: () => options,
  getDefaultLibFileName: ts.getDefaultLibFilePath,
  getScriptFileNames: () => checkedFiles,
  getScriptVersion: (file) => edits.get(file) ?? "",
  getScriptSnapshot: (file) => ts.ScriptSnapshot.fromString(edits.get(file) ?? readFileSync(file, "utf8")),
});

const errorsIn = (file: string) =>
  service.getSemanticDiagnostics(file).map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"));

it("finds no error in the kinds as they are", () => {
  edits.clear();
  expect(checkedFiles.flatMap(errorsIn)).toEqual([]);
});

it.for(Object.entries(mistakes))("fails the type check on %s", ([, cases]) => {
  edits.clear();
  for (const { file, from, to = "" } of cases) {
    const text = readFileSync(source(file), "utf8");
    expect(text, file).toMatch(from);
    edits.set(source(file), text.replace(from, to));
  }
  for (const mistake of cases) {
    expect.soft(errorsIn(reportingFile(mistake)).join("\n"), mistake.file).toContain(mistake.error);
  }
});
