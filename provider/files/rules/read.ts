// Reads qoder.rules.yaml. A mistake in it could leave something unguarded, so each is an error with its line.
import { FINDING_TYPES } from "../../access/findings";
import { normalizeHost } from "../../access/hosts";
import { capabilityRemedy } from "../../access/rules/checks";
import type { Rule, RuleSet, SubjectKind } from "../../access/rules/types";
import { unlockedCapabilities } from "../../access/tools/lock";
import { formatPath } from "../../core/text";
import { kinds } from "../../kinds";
import type { Fault } from "../../kinds/kind";
import { checkSchema } from "../../kinds/validate";
import { projectStacks } from "../load/stack-files";
import { readLock } from "../project/lock";
import { readExtraTools } from "../validate/stack-config";
import { fail, FileError, throwIfAny } from "../yaml/faults";
import { fileFormat, type IsTyped, parseSource, readText, type Source } from "../yaml/source";
import { type RulesFile, rulesSchema } from "./schema";

type WrittenRule = NonNullable<RulesFile["rules"]>[string];
type WrittenException = NonNullable<RulesFile["exceptions"]>[number];

const isTyped: IsTyped = (path) =>
  path[2] !== "labels" && ["unasked", "budget", "closed_toolsets"].includes(String(path[3]));

/** `file` is what messages call the file, and `project` is the folder of Pulumi.yaml. */
export function readRules(path: string, file: string, project?: string): RuleSet {
  const source = readSource(path, file);
  const refuse = (faults: Fault[]): void => {
    const located = faults.map(({ path, message }) => ({
      ...{ file, line: source.findLine(path) },
      message: `${formatPath(path)} ${message}`,
    }));
    throwIfAny(located.sort((a, b) => a.line - b.line));
  };
  refuse(checkSchema(rulesSchema, source.data, [], { extraBuiltInTools: "any", adopted: false }));

  const written = source.data as RulesFile;
  const [rules, exceptions] = [Object.entries(written.rules ?? {}), written.exceptions ?? []];
  const extraTools = project ? readExtraTools(project).names : [];
  const names = rules.map(([name]) => name);
  const below = (above: Fault["path"], faults: Iterable<Fault>): Fault[] =>
    [...faults].map(({ path, message }) => ({ path: [...above, ...path], message }));
  refuse([
    ...rules.flatMap(([name, rule]) => below(["rules", name], ruleFaults(name, rule, extraTools))),
    ...exceptions.flatMap((exception, index) => below(["exceptions", index], exceptionFaults(exception, names))),
  ]);

  return {
    file,
    rules: rules.map(([name, rule]) => toRule(name, rule, source.findLine(["rules", name]))),
    exceptions: exceptions.map(({ rule, subject, reason, expires }, index) => ({
      ...{ rule, subject: subject.normalize("NFC"), reason: reason.trim(), expires },
      line: source.findLine(["exceptions", index]),
    })),
    knownStacks: project ? projectStacks(project) : [],
    // This is no error, since a server that drops a tool must not stop a revocation.
    unlockedTools: rules.flatMap(([name, { deny }]) => {
      const lock = project && deny?.can?.startsWith("mcp:") ? readLock(project) : undefined;
      return (lock ? unlockedCapabilities(lock, [deny!.can!]) : []).map((sentence) => ({
        line: source.findLine(["rules", name]),
        message: `The rule ${name} names a tool that its server lacks. ${sentence}`,
      }));
    }),
  };
}

function readSource(path: string, file: string): Source {
  if (!["yaml", "json"].includes(fileFormat(path) ?? "")) fail(file, "It is not a rules file. Name it .yaml or .json.");
  try {
    return parseSource(file, readText(path), isTyped);
  } catch (error) {
    throw error instanceof FileError ? new FileError(error.faults.map((fault) => ({ ...fault, file }))) : error;
  }
}

const FINDING_CODES = FINDING_TYPES.map(({ code }) => code);

function* ruleFaults(name: string, { kinds, deny, require }: WrittenRule, extraTools: string[]): Generator<Fault> {
  const fault = (message: string, ...path: Fault["path"]): Fault => ({ path, message });
  if (FINDING_CODES.includes(name)) yield fault("has the code of a finding of audit. Give the rule another name.");
  if (!deny && !require) yield fault("guards nothing. Give it deny or require.");
  if (deny && require) yield fault("has both deny and require. Give each a rule of its own.");
  for (const [key, checks] of Object.entries({ deny, require })) {
    if (checks && Object.values(checks).every((value) => value === false)) {
      yield fault(`has no condition. Give it one, such as ${key === "deny" ? "can: Bash" : "budget: 20"}.`, key);
    }
  }
  if (deny?.holds !== undefined && /[*,]|:\/\//.test(deny.holds)) {
    yield fault("is not one name. Give a whole name, id or host, like DB_PASSWORD.", "deny", "holds");
  }

  const capabilities: [Fault["path"], string | undefined][] = [
    [["deny", "can"], deny?.can],
    ...(require?.at_most ?? []).map((it, index): [Fault["path"], string] => [["require", "at_most", index], it]),
  ];
  for (const [path, capability] of capabilities) {
    const remedy = capability && capabilityRemedy(capability, extraTools, "qoder:extraBuiltInTools");
    if (remedy) yield fault(`names ${JSON.stringify(capability)}, which is not a capability. ${remedy}`, ...path);
  }

  const lacking: [unknown, SubjectKind, string, ...string[]][] = [
    [deny?.holds, "agent", "secrets", "deny", "holds"],
    [require?.budget, "agent", "budget", "require", "budget"],
    [require?.metadata, "session", "metadata that rules read", "require", "metadata"],
  ];
  for (const [given, kind, what, ...path] of lacking) {
    if (given === undefined || !kinds?.every((it) => it === kind)) continue;
    yield fault(`guards nothing, since ${kind}s have no ${what}. Add deployment to kinds.`, ...path);
  }
}

function* exceptionFaults({ rule, subject }: WrittenException, rules: string[]): Generator<Fault> {
  if (![...rules, ...FINDING_CODES].includes(rule)) {
    const choices = [...rules, ...FINDING_CODES].join(", ");
    yield {
      path: ["rule"],
      message: `names ${JSON.stringify(rule)}, which is no rule or finding. Use one of: ${choices}.`,
    };
  }
  const isId = ["sess_", ...kinds.map(({ idPrefix }) => idPrefix)].some((prefix) => subject.startsWith(prefix));
  if (!/^(agents|deployments)\/[^*]+$/.test(subject) && !(isId && /^\w+$/.test(subject))) {
    yield { path: ["subject"], message: "is no address or id. Give one like agents/release or deployments/nightly." };
  }
}

function toRule(name: string, { deny, require, ...selectors }: WrittenRule, line: number): Rule {
  const { at_most: atMost, mcp_hosts: hosts, closed_toolsets: closedToolsets, ...others } = require ?? {};
  return {
    ...{ name, line, ...selectors },
    deny: deny && { ...deny, reaches: deny.reaches && normalizeHost(deny.reaches) },
    require: require && { ...others, atMost, closedToolsets, mcpHosts: hosts?.map(normalizeHost) },
  };
}
