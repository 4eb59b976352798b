import { existsSync } from "node:fs";
import { EMPTY_LOCK } from "../access/tools/lock";
import { qoderCredentials, resolveCatalogSettings } from "../api/settings";
import { catalogExitCode, compareCatalogs } from "../commands/catalog";
import { type CatalogFormat, formatCatalog } from "../commands/catalog/format";
import { listCatalogs } from "../commands/catalog/listing";
import type { CatalogAgent, CatalogReport } from "../commands/catalog/types";
import { asUserError, UserError } from "../core/errors";
import { jsonEqual } from "../core/json";
import { PROVIDER_TYPE, unwrapSecrets } from "../core/pulumi";
import { withMasking } from "../core/secret-texts";
import { ConfigVars } from "../files";
import { findProject } from "../files/project";
import { readLock, writeLock } from "../files/project/lock";
import { inStack, readPaths } from "../files/validate";
import { throwIfAny } from "../files/yaml/faults";
import type { Engine, ExportedState, StackConfig } from "../pipeline/engine/engine";
import { reportSecrets } from "../pipeline/engine/secrets";
import { readResources } from "../pipeline/engine/state";
import { catalogAgents } from "./catalog-agents";
import { defaultFolder, openStack, type StackOptions } from "./context";
import { EXIT, print, printWarning, showStatus } from "./output";

export interface CatalogOptions extends StackOptions {
  update?: boolean;
  check?: boolean;
  trust?: string[];
  files?: string[];
  format: CatalogFormat;
}

export async function runCatalog(only: string[], options: CatalogOptions): Promise<void> {
  if (options.trust && !options.update) throw new UserError("--trust changes the lock, so it needs --update.");
  showStatus("Reading the catalogs");
  if (options.update || options.check) {
    const report = await compare(only, options);
    print(formatCatalog(report, options.format));
    process.exitCode = catalogExitCode(report);
    return;
  }
  const isInProject = options.stack !== undefined || findProject(options.cwd ?? "") !== undefined;
  const engine = isInProject ? await selectedStack(openStack(options), options) : undefined;
  const settings = resolveCatalogSettings(providerConfig(await engine?.config()), process.env);
  const lock = readLock(options.cwd ?? "") ?? EMPTY_LOCK;
  const listing = await listCatalogs({ ...settings, lock, only, env: process.env });
  print(formatCatalog(listing, options.format));
  process.exitCode = listing.lists.some(({ reason }) => reason) ? EXIT.error : EXIT.clean;
}

const providerConfig =
  (config: StackConfig = {}) =>
  (key: string): unknown =>
    config[`qoder:${key}`]?.value;

/** A lock can be made before any stack exists. A stack that is named or selected must be readable. */
async function selectedStack(engine: Engine, options: CatalogOptions): Promise<Engine | undefined> {
  try {
    await engine.stackName();
    return engine;
  } catch (error) {
    const { message } = asUserError(error);
    if (options.update || options.check) printWarning(`Only the files are read, and no stack's state. ${message}`);
    return undefined;
  }
}

async function compare(only: string[], options: CatalogOptions): Promise<CatalogReport> {
  const project = openStack(options);
  const lock = readLock(project.workDir) ?? EMPTY_LOCK;
  const paths = options.files ?? [defaultFolder(options)].filter((folder) => existsSync(folder));
  const { variants, faults } = readPaths(paths, () => {});
  throwIfAny(faults.filter(({ needsLocking }) => !needsLocking));

  const engine = await selectedStack(project, options);
  const [stack, config = {}, state = {}] = await Promise.all([
    engine?.stackName(),
    engine?.config(),
    engine?.exportState(),
  ]);
  const values = Object.entries(config).map(([key, { value = "" }]) => [key, value] as const);
  const vars = new ConfigVars(await project.projectName(), Object.fromEntries(values));

  const own = stack === undefined ? variants : inStack(variants, stack);
  const ownSet = new Set(own);
  const others = variants.filter((file) => !ownSet.has(file));

  return withMasking(await reportSecrets(engine), async (mask) => {
    const agents = catalogAgents(own, vars, readResources(state).managed, mask);
    for (const line of unknownUrls(agents)) printWarning(mask(line));
    const { report, lock: updated } = await compareCatalogs({
      ...resolveCatalogSettings(providerConfig(config), process.env),
      ...{ mode: options.update ? "update" : "check", lock, agents, stack, only, trust: options.trust ?? [] },
      ofOtherStacks: catalogAgents(others, "unknown", [], mask),
      hasFiles: paths.length > 0,
      credentials: [...qoderCredentials(providerConfig(config), process.env), ...providerCredentials(state)],
      env: process.env,
    });
    if (options.update && !jsonEqual(lock, updated)) writeLock(project.workDir, updated);
    return report;
  });
}

/** Lists the credentials of the stack's `qoder.Provider`s. */
const providerCredentials = ({ resources = [] }: ExportedState): string[] =>
  resources
    .filter(({ type }) => type === PROVIDER_TYPE)
    .flatMap(({ inputs }) => qoderCredentials((key) => unwrapSecrets(inputs?.[`qoder:${key}`]), {}));

function unknownUrls(agents: CatalogAgent[]): string[] {
  const uses = agents.flatMap(({ address, servers }) => servers.map((server) => ({ address, ...server })));
  const known = new Set(uses.filter(({ url }) => url).map(({ address, name }) => `${address}\n${name}`));
  return uses
    .filter(({ address, name }) => !known.has(`${address}\n${name}`))
    .map(
      ({ address, name }) =>
        `${address}: The server ${name} is left out, since its URL is a variable with no value here. Name a stack that has it with --stack.`,
    );
}
