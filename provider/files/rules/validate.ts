// `validate` judges what the files declare in each stack. It makes no request, so it knows only what the repository has.
import { basename, join, resolve } from "node:path";
import {
  type Declaration,
  declareAll,
  loadDeclarations,
  loadTree,
  plainConfigVars,
  variableValue,
  type Vars,
} from "..";
import { Graph, type Node } from "../../access";
import { scopeOf } from "../../access/rules/exceptions";
import { violationsIn } from "../../access/rules/judge";
import { isAboutStack, reviewRules } from "../../access/rules/review";
import type { RuleSet, RulesReview, Violation } from "../../access/rules/types";
import { blocks, describeRemedy, describeReview, describeViolations } from "../../access/rules/wording";
import { asObjects, stableJson, UNKNOWN } from "../../core/json";
import { groupBy } from "../../core/memo";
import { count } from "../../core/render";
import { agent } from "../../kinds/agent";
import { TOKEN_KEYS } from "../../kinds/deployment/definition";
import { desiredNode } from "../../kinds/node";
import { type DeclaredFile, declareIn } from "../load/declaration";
import { subfolderOf } from "../load/layout";
import { existsIn } from "../load/patches";
import type { Reference } from "../load/reference";
import { closeServers } from "../load/tool-map";
import { collectFaults } from "../yaml/faults";

export interface FileViolation extends Violation {
  /** The file that declares the subject. */
  file: string;
  /** The stacks in which it breaks the rule. It is empty if that is every stack. */
  stacks: string[];
}

export interface Judgement {
  violations: FileViolation[];
  review: RulesReview;
}

/** Judges the agents and deployments among `files`, with all that they refer to in their folder. */
export function judgeFiles(ruleSet: RuleSet, files: DeclaredFile[]): Judgement {
  const stacks = ruleSet.knownStacks.length > 0 ? ruleSet.knownStacks : [undefined];
  const named = new Set(files.map(({ source }) => resolve(source.file)));
  const graphs: Graph[] = [];
  let isWhole = true;
  const found = stacks.flatMap((stack) =>
    [...groupBy(files, treeOf)].flatMap(([folder, inFolder]) => {
      const declared = readAround(folder, inFolder, stack ?? "");
      const paths = new Map(declared.filter(({ file }) => named.has(resolve(file))).map((it) => [it.address, it.file]));
      const vars = plainConfigVars(folder, stack ?? "");
      const graph = new Graph(declared.map((it) => nodeOf(it, vars)));
      graphs.push(graph);
      isWhole &&= paths.size === declared.length;
      const addresses = declared.map(({ address }) => [address, address] as const);
      const scope = { ...scopeOf(undefined, addresses), stack };
      const subjects = graph.subjects().filter(({ key }) => paths.has(key));
      return violationsIn(ruleSet, graph, scope, subjects).map((it) => ({
        ...it,
        stack,
        file: paths.get(it.subject)!,
      }));
    }),
  );
  const alike = groupBy(found, ({ file, rule, reasons }) => stableJson([resolve(file), rule, reasons]));
  const violations = [...alike.values()].map((same) => {
    const { stack, ...violation } = same[0]!;
    return { ...violation, stacks: same.length < stacks.length ? same.map((it) => it.stack!) : [] };
  });
  const scope = scopeOf(undefined, []);
  const used = found.map(({ exception }) => exception);
  return {
    violations,
    review: reviewRules(ruleSet, scope, {
      graphs: isWhole ? graphs : [],
      used,
      couldUse: isAboutStack(ruleSet, scope),
    }),
  };
}

export function describeJudgement({ violations, review }: Judgement): {
  lines: string[];
  warnings: string[];
  verdict: string;
} {
  const lines = violations.flatMap((violation) => {
    const { file, stacks } = violation;
    const [rule, ...how] = describeViolations([violation], review.file)[0]!.lines;
    const where = stacks.length > 0 ? ` in ${stacks.join(", ")}` : "";
    return [`${file}: It ${rule}${where}`, ...how.map((line) => `    ${line}`)];
  });
  const open = violations.filter(blocks);
  const { sentence, entries } = describeRemedy(open, review.file);
  const excepted = violations.length - open.length;
  return {
    lines: [...lines, ...(open.length > 0 ? ["", sentence, ...entries] : []), ...(lines.length > 0 ? [""] : [])],
    warnings: Object.values(describeReview(review)).flat(),
    verdict: `${count(open.length, "violation")} of ${review.file}${excepted > 0 ? `, and ${excepted} excepted` : ""}.`,
  };
}

/** Gives the tree that a file is in, or else its folder of agents. */
const treeOf = ({ kind, folder }: DeclaredFile): string =>
  basename(resolve(folder)) === subfolderOf(kind) ? join(folder, "..") : folder;

/** Reads the whole tree or folder of agents if that is a valid one. Otherwise what the files refer to stays unknown. */
function readAround(tree: string, files: DeclaredFile[], stack: string): Declaration[] {
  const attempt = (read: () => Declaration[]): Declaration[] | undefined => collectFaults([], read);
  const isAgents = files.every(({ kind }) => kind === agent);
  const alone = (): DeclaredFile[] =>
    files.filter(({ saved }) => existsIn(saved, stack)).map((file) => declareIn(file, "unknown", stack));
  return (
    attempt(() => loadTree(tree, stack, "unknown")) ??
    (isAgents ? attempt(() => loadDeclarations(files[0]!.folder, stack, "unknown")) : undefined) ??
    declareAll({ files: alone(), faults: [] }, "unknown")
  );
}

/** An object's address is its key. A variable that is not plain in the stack's file is unknown. */
function nodeOf(declared: Declaration, vars: Vars): Node {
  const { kind, stem, address } = declared;
  const valueOf = (reference: Reference): unknown => {
    if (reference.to === "var") return variableValue(vars, reference) ?? UNKNOWN;
    return reference.pin ? reference.pin(reference.address, declared.pinOf(reference)) : reference.address;
  };
  const args = declared.argsBy(valueOf, closeServers);
  const repositoryTokens = asObjects(args.resources).filter((mount) => TOKEN_KEYS.some((key) => mount[key]));
  const spec = kind.inputs.normalize({ [kind.inputs.nameField ?? "name"]: stem, ...args, repositoryTokens });
  return desiredNode(kind, { key: address, name: stem, unknown: {} }, spec);
}
