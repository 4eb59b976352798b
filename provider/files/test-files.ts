// Reads the files in a tree's `tests/` folder. They declare no object, so a deployment never reads them.
import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod";
import { EMPTY_LOCK, type Lock, unlockedCapabilities } from "../access/tools/lock";
import { asList, asObject, asText, type JsonObject, omit } from "../core/json";
import { groupBy } from "../core/memo";
import { snakeCase } from "../core/text";
import { agent } from "../kinds/agent";
import { environment } from "../kinds/environment";
import type { Fault, Kind } from "../kinds/kind";
import { object } from "../kinds/schema";
import { casesSchema, type GivenCase, readCases, readExpectation, testFaults } from "../kinds/test-case/schema";
import type { TestCase } from "../kinds/test-case/types";
import { vault } from "../kinds/vault";
import { readEveryStack } from "./load/adoptions";
import { isFolder, listEntries, listPaths } from "./load/entries";
import { subfolderOf, TESTS_FOLDER, withArticle } from "./load/layout";
import { locate } from "./load/locate";
import { readLock } from "./project/lock";
import { readExtraTools } from "./validate/stack-config";
import { collectFaults, fail, type FileFault, throwIfAny } from "./yaml/faults";
import { fileFormat, type IsTyped, parseSource, readText } from "./yaml/source";

/** `agent` and the others are addresses, such as `agents/refunds`, or ids. */
export interface TestFile {
  file: string;
  agent: string;
  environment?: string;
  vaults: string[];
  cases: TestCase[];
}

function reference(kind: Kind): z.ZodType {
  const error = `does not name ${withArticle(kind)}. Write { $ref: ${subfolderOf(kind)}/<stem> }, or an id that starts with "${kind.idPrefix}".`;
  const $ref = z.string().regex(new RegExp(`^${subfolderOf(kind)}/[^/]+$`), { error });
  return z.union([object({ $ref }), z.string().regex(new RegExp(`^${kind.idPrefix}\\S+$`), { error })], { error });
}

const fileSchema = object({
  $schema: z.string().optional().describe("Ignored."),
  agent: reference(agent).describe("The agent to test. With an id, a copy of the live agent is tested."),
  environment_id: reference(environment)
    .optional()
    .describe("A deployed environment, in place of a scratch one. The cases then need --allow-live."),
  vault_ids: z
    .array(reference(vault))
    .optional()
    .describe("Deployed vaults to mount. The cases then need --allow-live."),
  cases: casesSchema(snakeCase).describe("Each case is one conversation, in a session of its own."),
});

/** The JSON Schema that editors use for a test file. */
export const testFileSchema = (): JsonObject => ({
  ...z.toJSONSchema(fileSchema, { target: "draft-7", io: "input" }),
  title: "Qoder agent test",
});

/** Elsewhere `30` and `true` are texts, so that `contains: 30` works. */
const isTyped: IsTyped = (path) =>
  path[2] === "results" ? path.length > 4 : ["repeat", "passes", "max_credits"].includes(String(path.at(-1)));

/** Lists the test files in a folder and below it. Markdown is a note. */
function listTestFiles(folder: string, entered = new Set<string>()): string[] {
  if (!isFolder(folder) || entered.has(realpathSync(folder))) return [];
  entered.add(realpathSync(folder));
  return listPaths(folder).flatMap((path) =>
    isFolder(path) ? listTestFiles(path, entered) : isTestFormat(path) ? [path] : [],
  );
}

export const isTestFormat = (path: string): boolean => ["yaml", "json"].includes(fileFormat(path) ?? "");

export const testFilesOf = (tree: string): string[] => listTestFiles(join(tree, TESTS_FOLDER));

/** Gives the tree whose `tests/` folder is, or contains, this path. */
function treeOfTest(path: string): string | undefined {
  const here = resolve(path);
  const isTree = (folder: string): boolean => isFolder(join(folder, subfolderOf(agent)));
  if (isTree(dirname(here))) return basename(here) === TESTS_FOLDER ? dirname(here) : undefined;
  return here === dirname(here) || isTree(here) ? undefined : treeOfTest(dirname(here));
}

/** Checks the test files at or below these paths. It gives their number, and the paths that are left to validate. */
export function validateTests(paths: readonly string[]): { count: number; others: string[] } {
  const isTest = (path: string): boolean => treeOfTest(path) !== undefined;
  const found = paths.flatMap((path) => {
    if (!isTest(path)) return testFilesOf(path).filter(isTest);
    // A shell's `tests/*` names the README too.
    return isFolder(path) ? listTestFiles(path) : fileFormat(path) === "markdown" ? [] : [path];
  });
  const byTree = groupBy(new Set(found), (path) => treeOfTest(path)!);
  const count = [...byTree].flatMap(([tree, files]) => readTestFiles(tree, files)).length;
  return { count, others: paths.filter((path) => !isTest(path)) };
}

/** Reads and checks test files of one tree. It throws all their faults at once. */
export function readTestFiles(tree: string, paths: readonly string[]): TestFile[] {
  if (paths.length === 0) return [];
  const layout = { directory: tree };
  const external = readEveryStack(layout, []).filter((adoption) => adoption.external);
  const addresses = new Set([...listEntries(layout), ...external].map(({ address }) => address));
  const extraBuiltInTools = readExtraTools(tree).names;
  const known = { addresses, extraBuiltInTools, lock: readLock(tree) ?? EMPTY_LOCK };
  const faults: FileFault[] = [];
  const files = paths.flatMap((path) => collectFaults(faults, () => read(path, known)) ?? []);
  throwIfAny(faults);
  return files;
}

/** What a test file's names are checked against. */
interface Known {
  addresses: ReadonlySet<string>;
  extraBuiltInTools: string[];
  lock: Lock;
}

/** A tool that its server does not have is never called, so `never` could not fail. */
const lockFaults = (cases: GivenCase[], lock: Lock): Fault[] =>
  cases.flatMap(({ expect }, index) =>
    (["calls", "never"] as const).flatMap((key) =>
      unlockedCapabilities(lock, readExpectation(expect)?.[key]?.filter(Boolean) ?? []).map((sentence) => ({
        path: ["cases", index, "expect", key],
        message: `names a tool that its server lacks. ${sentence}`,
      })),
    ),
  );

function read(file: string, { addresses, extraBuiltInTools, lock }: Known): TestFile {
  if (!isTestFormat(file)) fail(file, "It is not a test file. Name it .yaml, .yml or .json.");
  const source = parseSource(file, readText(file), isTyped);
  const { data } = source;
  const faults = testFaults(fileSchema, data, { extraBuiltInTools, adopted: false });
  const cases = readCases(data.cases);
  faults.push(...lockFaults(cases, lock));
  const named = (value: unknown, ...path: Fault["path"]): string => {
    const address = asText(asObject(value).$ref).normalize("NFC");
    if (address && !addresses.has(address) && !faults.some((fault) => fault.path[0] === path[0])) {
      faults.push({ path, message: `names ${address}, which no file declares. Check its spelling.` });
    }
    return address || asText(value);
  };
  const result = {
    file,
    agent: named(data.agent, "agent"),
    environment: named(data.environment_id, "environment_id") || undefined,
    vaults: asList(data.vault_ids).map((each, index) => named(each, "vault_ids", index)),
    cases: cases.map(
      ({ expect = {}, ...rest }) =>
        ({ ...rest, expect: { ...omit(expect, ["max_credits"]), maxCredits: expect.max_credits } }) as TestCase,
    ),
  };
  throwIfAny(faults.map((fault) => locate(source, fault)).sort((a, b) => (a.line ?? 0) - (b.line ?? 0)));
  return result;
}
