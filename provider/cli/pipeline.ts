import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { CTRL_C } from "../automation/engine/command";
import type { PlanOptions, Report } from "../automation/types";
import { wholeNumber } from "./arguments";
import { addStackOptions, type StackOptions } from "./context";
import { print, wantsColor } from "./output";

export interface PipelineOptions extends StackOptions {
  parallel?: number;
  format: "text" | "markdown" | "json";
}

export function addPipelineOptions(command: Command): Command {
  return addStackOptions(command)
    .option("-p, --parallel <number>", "how many resources to work on at once", wholeNumber(1))
    .addOption(
      new Option("--format <name>", "how to print the report").choices(["text", "markdown", "json"]).default("text"),
    );
}

/** The options of the commands that run the program. */
export interface ProgramOptions extends PipelineOptions {
  policyPack?: string[];
  policyPackConfig?: string[];
}

export function addProgramOptions(command: Command): Command {
  const collect = (path: string, earlier: string[] = []): string[] => [...earlier, resolve(path)];
  command
    .option("--policy-pack <path>", "run this CrossGuard policy pack; may be repeated", collect)
    .option("--policy-pack-config <file>", "the config of each --policy-pack, in their order", collect);
  return addPipelineOptions(command);
}

export function toPlanOptions({ parallel, policyPack, policyPackConfig }: ProgramOptions): PlanOptions {
  return { parallel, policyPacks: policyPack, policyPackConfigs: policyPackConfig, signal: abortOnSignals() };
}

export async function printReport(report: Report, { format }: PipelineOptions): Promise<void> {
  const { formatReport } = await import("../automation/report/index.js");
  print(formatReport(report, format, { color: wantsColor(process.stdout) }));
}

/** Turns SIGINT and SIGTERM into an abort, so that the engine can finish its steps and release the stack's lock. */
function abortOnSignals(): AbortSignal {
  const controller = new AbortController();
  process.once("SIGTERM", () => controller.abort());
  process.once("SIGINT", () => controller.abort(process.stdin.isTTY ? CTRL_C : undefined));
  return controller.signal;
}
