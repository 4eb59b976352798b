import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { PLAN_GATES } from "../pipeline/plan/fail-on";
import type { AnyReport } from "../pipeline/report";
import type { PlanGate, PlanOptions } from "../pipeline/types";
import { wholeNumber } from "./arguments";
import { addStackOptions, rulesOption, type StackOptions } from "./context";
import { print, wantsColor } from "./output";

export interface PipelineOptions extends StackOptions {
  parallel?: number;
  rules?: string;
  format: "text" | "markdown" | "json";
}

export function addPipelineOptions(command: Command): Command {
  return addStackOptions(command)
    .option("-p, --parallel <number>", "how many resources to work on at once", wholeNumber(1))
    .addOption(rulesOption())
    .addOption(
      new Option("--format <name>", "how to print the report").choices(["text", "markdown", "json"]).default("text"),
    );
}

/** The options of the commands that run the program. */
export interface ProgramOptions extends PipelineOptions {
  policyPack?: string[];
  policyPackConfig?: string[];
  failOn?: PlanGate[];
  target?: string[];
  replace?: string[];
}

export function addProgramOptions(command: Command): Command {
  const append = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  const collect = (path: string, earlier?: string[]): string[] => append(resolve(path), earlier);
  command
    .option(
      "--fail-on <gates>",
      "exit with 3 on any of widening, destroy, code and prompt, separated by commas",
      parseGates,
    )
    .option(
      "-t, --target <resource>",
      "work only on this resource, by stem, address, name, id or URN; may be repeated",
      append,
    )
    .option("--replace <resource>", "replace this resource, although nothing requires it; may be repeated", append)
    .option("--policy-pack <path>", "run this CrossGuard policy pack; may be repeated", collect)
    .option("--policy-pack-config <file>", "the config of each --policy-pack, in their order", collect);
  return addPipelineOptions(command);
}

function parseGates(text: string, earlier: PlanGate[] = []): PlanGate[] {
  const names = text.split(",").map((name) => name.trim());
  if (names.every((name) => Object.hasOwn(PLAN_GATES, name))) return [...earlier, ...(names as PlanGate[])];
  throw new InvalidArgumentError("The gates are widening, destroy, code and prompt.");
}

export function toPlanOptions({
  parallel,
  policyPack,
  policyPackConfig,
  target,
  replace,
  rules,
}: ProgramOptions): PlanOptions {
  return {
    parallel,
    policyPacks: policyPack,
    policyPackConfigs: policyPackConfig,
    target,
    replace,
    rules,
    signal: abortOnSignals(),
  };
}

export async function printReport(report: AnyReport, { format }: PipelineOptions): Promise<void> {
  const { formatReport } = await import("../pipeline/report/index.js");
  print(formatReport(report, format, { color: wantsColor(process.stdout) }));
}

/** Turns SIGINT and SIGTERM into an abort, so that the engine can finish its steps and release the stack's lock. */
function abortOnSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => controller.abort());
  return controller.signal;
}
