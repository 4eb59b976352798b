// Finds what `test` and `runTests` run: the cases of test files, or those that a program gives.

import { join, resolve } from "node:path";
import { matchName, pickByName } from "../../account/names";
import type { Target, TargetAccount } from "../../commands/coverage";
import { findLive, maskingRun } from "../../commands/run";
import { runSuites, type Suite } from "../../commands/tests";
import { liveSpec, readTeam } from "../../commands/tests/team";
import type { TestReport, TestSettings } from "../../commands/tests/types";
import { UserError } from "../../core/errors";
import { asObject, type JsonObject } from "../../core/json";
import { memo } from "../../core/memo";
import { formatPath, printable } from "../../core/text";
import { ConfigVars, plainConfigVars, type Vars } from "../../files";
import { TESTS_FOLDER } from "../../files/load/layout";
import { isTestFormat, readTestFiles, type TestFile, testFilesOf } from "../../files/test-files";
import { agent } from "../../kinds/agent";
import type { AgentSpec } from "../../kinds/agent/definition";
import { environment } from "../../kinds/environment";
import type { Kind } from "../../kinds/kind";
import { findFaults } from "../../kinds/rules";
import { object } from "../../kinds/schema";
import { casesSchema, testFaults } from "../../kinds/test-case/schema";
import { vault } from "../../kinds/vault";
import type { Engine } from "../engine/engine";
import { readResources } from "../engine/state";
import { Candidates } from "./candidates";
import type { GivenCases, TestFolder } from "./types";

/** Runs the test files of a folder. */
export function testFolder(
  target: Target,
  engine: Engine | undefined,
  options: TestFolder & TestSettings & { directory: string },
): Promise<TestReport> {
  return maskingRun(target, async (masking) => {
    const { directory, changed, deployed } = options;
    if (changed && deployed) throw new UserError("Give --changed or --deployed, not both.");
    if (changed && !engine) throw new UserError("--changed compares the files with a stack. Name one with --stack.");
    const files = selectFiles(directory, options.only ?? [], target);
    const candidates = await readCandidates(directory, engine, options.vars);
    const notes = new Set<string>();
    const isWanted = async ({ agent: address }: TestFile): Promise<boolean> => {
      const isDeclared = candidates.declares(address);
      if (!isDeclared && isAddress(address) && !candidates.liveId(address)) {
        notes.add(`${address} is not in this stack, so its cases did not run.`);
        return false;
      }
      return !changed || (isDeclared && (await candidates.hasChanged(address)));
    };
    const liveId = (given: string): string => {
      const id = isAddress(given) ? candidates.liveId(given) : given;
      if (id) return id;
      throw new UserError(printable(`${given} is not deployed in this stack. Apply it first, or name another stack.`));
    };
    const teams = new Map<string, Promise<Tested>>();
    const readTested = async (address: string): Promise<Tested> => {
      if (deployed || !candidates.declares(address)) return readLive(target, liveId(address));
      const { lead, declared } = await candidates.read(address);
      const account = accountOf(target, candidates.liveId(address));
      return { account, team: await readTeam(account.api, lead, declared) };
    };
    const suites = await Promise.all(
      files.map(async (file): Promise<Suite[]> => {
        if (!(await isWanted(file))) return [];
        const tested = await memo(teams, file.agent, () => readTested(file.agent));
        return [{ ...(await suiteFor(tested, file, options, liveId)), agent: file.agent, file: file.file }];
      }),
    );
    if (changed && suites.flat().length === 0) notes.add("No agent that has tests differs from the stack's.");
    return runSuites(suites.flat(), options, masking, [...notes]);
  });
}

/** Runs cases on an agent that a program declares, or on a copy of a live one. */
export function testAgent(target: Target, options: GivenCases & TestSettings): Promise<TestReport> {
  return maskingRun(target, async (masking) => {
    const { agent: given, cases = [], environment, vaults = [] } = options;
    const context = { extraBuiltInTools: options.extraBuiltInTools ?? [], adopted: true };
    const args: JsonObject | undefined = typeof given === "string" ? undefined : { name: "agent", ...asObject(given) };
    const faults = [
      ...(args ? findFaults(agent, args, context) : []).map((fault) => ({ ...fault, path: ["agent", ...fault.path] })),
      ...testFaults(object({ cases: casesSchema(String) }), { cases }, context),
    ];
    if (faults.length > 0) {
      throw new UserError(faults.map((it) => printable(`runTests: ${formatPath(it.path)} ${it.message}`)).join("\n"));
    }
    const account = accountOf(target);
    const tested = args
      ? { account, team: await readTeam(account.api, agent.inputs.normalize(args) as AgentSpec) }
      : await readLive(target, given as string);
    return runSuites([await suiteFor(tested, { cases, environment, vaults }, options)], options, masking);
  });
}

/** An agent with its roster and skills, and the account in which to test it. */
interface Tested extends Pick<Suite, "team"> {
  account: TargetAccount;
}

const isAddress = (text: string): boolean => text.includes("/");

/** An agent that is not deployed yet is tested in the stack's first account. */
const accountOf = ({ accounts }: Target, id?: string): TargetAccount =>
  accounts.find(({ objects }) => objects.some((object) => object.id === id)) ?? accounts[0]!;

async function readLive({ accounts }: Target, given: string): Promise<Tested> {
  const { account, live } = await findLive(accounts, agent, given);
  return { account, team: await readTeam(account.api, liveSpec(live)) };
}

async function suiteFor(
  { account, team }: Tested,
  file: Pick<TestFile, "cases" | "environment" | "vaults">,
  { allowLive }: TestSettings,
  liveId = (given: string): string => given,
): Promise<Suite> {
  const isLive = file.environment !== undefined || file.vaults.length > 0;
  const suite = { api: account.api, agent: team.lead.name ?? "agent", team, cases: file.cases, isLive };
  if (!allowLive) return suite;
  const idOf = async (kind: Kind, given: string): Promise<string> =>
    (await findLive([account], kind, liveId(given))).id;
  return {
    ...suite,
    environmentId: file.environment && (await idOf(environment, file.environment)),
    vaultIds: await Promise.all(file.vaults.map((given) => idOf(vault, given))),
  };
}

/** Each of `only` is a test file's path, or an agent's stem, address, name or id. */
function selectFiles(directory: string, only: string[], { accounts }: Target): TestFile[] {
  const [paths, names] = [only.filter(isTestFormat), only.filter((each) => !isTestFormat(each))];
  const named = readTestFiles(directory, paths);
  if (paths.length > 0 && names.length === 0) return named;
  const all = readTestFiles(directory, testFilesOf(directory));
  if (all.length === 0) {
    const folder = join(directory, TESTS_FOLDER);
    throw new UserError(printable(`${folder} has no test file. Add one; \`pulumi-qoder test --help\` has an example.`));
  }
  const own = accounts.flatMap(({ objects }) => objects);
  const agents = [...new Set(all.map((file) => file.agent))].map((given) => {
    const { id = given, name = given } = matchName(given, own)[0] ?? {};
    return { given, id, name, address: isAddress(given) ? given : undefined };
  });
  const wanted = names.map((name) => pickByName(name, agents, { noun: "agent with a test file" }).given);
  const isNamed = ({ file }: TestFile): boolean => paths.some((path) => resolve(path) === resolve(file));
  return [...named, ...all.filter((file) => !isNamed(file) && (only.length === 0 || wanted.includes(file.agent)))];
}

async function readCandidates(directory: string, engine?: Engine, vars?: Vars): Promise<Candidates> {
  if (!engine) return new Candidates(directory, "", vars ?? plainConfigVars(directory, ""), []);
  const [project, stack, config, state] = await Promise.all([
    engine.projectName(),
    engine.stackName(),
    engine.config(),
    engine.exportState(),
  ]);
  const texts = Object.fromEntries(Object.entries(config).map(([key, { value = "" }]) => [key, value]));
  return new Candidates(directory, stack, vars ?? new ConfigVars(project, texts), readResources(state).managed);
}
