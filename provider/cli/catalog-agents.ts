// Gathers the agents that `catalog` works for, from the files and from the stack's state.
import { serverGrants } from "../access/tools/lock";
import type { CatalogAgent } from "../commands/catalog/types";
import { asObject, asText, UNKNOWN } from "../core/json";
import type { Masker } from "../core/secret-texts";
import { variableValue, type Vars } from "../files";
import { type DeclaredFile, knownArguments } from "../files/load/declaration";
import { addressOf } from "../files/load/layout";
import { resolveReferences } from "../files/load/template";
import { catalogIds } from "../files/load/tool-catalog";
import { isToolMap, othersOf } from "../files/load/tool-map";
import { shortFormNames } from "../files/load/tool-names";
import { agent } from "../kinds/agent";
import { rosterMembers } from "../kinds/agent/entries";
import type { ManagedResource } from "../pipeline/engine/state";

/** `mask` knows the stack's secrets. A URL that it changes is secret. */
export function catalogAgents(
  files: DeclaredFile[],
  vars: Vars,
  managed: ManagedResource[],
  mask: Masker,
): CatalogAgent[] {
  const isSecret = (url = ""): boolean => mask(url) !== url;
  const declared = files.filter(({ kind }) => kind === agent).map((file) => declaredAgent(file, vars, isSecret));
  const byAddress = new Map(declared.map((it) => [it.address, it]));

  const stored = managed.filter(({ kind }) => kind === agent);
  const addresses = new Map(stored.map(({ prior, resource }) => [prior.id, addressOf(agent, resource.name)]));
  const deployed = stored.map(({ prior: { id, spec }, applied }): CatalogAgent => {
    const address = addresses.get(id)!;
    const originOf = (url?: string): string | undefined => url && new URL(url).origin;
    // The URLs are those that were applied. One that was edited in the console must not get a token, or enter the lock.
    const servers = serverGrants({ tools: spec.tools, mcpServers: applied.spec.mcpServers }).map((server) => {
      const inFile = byAddress.get(address)?.servers.find(({ name }) => name === server.name);
      const isMoved = inFile?.url !== undefined && originOf(inFile.url) !== originOf(server.url);
      return { ...server, isSecret: isSecret(server.url), isInFile: false, isMoved };
    });
    const members = rosterMembers(spec).flatMap((member) => addresses.get(asText(asObject(member).id)) ?? []);
    return { address, form: byAddress.get(address)?.form ?? "program", servers, snorbe: [], members };
  });
  return [...declared, ...deployed];
}

function declaredAgent(file: DeclaredFile, vars: Vars, isSecret: (url?: string) => boolean): CatalogAgent {
  const { address, source, args, references } = file;
  const written = serverGrants(knownArguments(file, "unknown"));
  const resolved = resolveReferences(args, (reference) => variableValue(vars, reference) ?? UNKNOWN, {
    keepNulls: true,
  });
  const spec = agent.inputs.normalize(resolved);
  return {
    address,
    form: formOf(source.data.tools),
    // If its tools are not known, it may grant them all.
    servers: serverGrants({ ...spec, ...(spec.tools === UNKNOWN && { tools: [] }) }).map((server) => ({
      ...server,
      isSecret: isSecret(server.url),
      isInFile: written.some(({ url }) => url !== undefined && url === server.url),
    })),
    snorbe: catalogIds(source.data.tools),
    members: references.filter(({ kind }) => kind === agent).map((reference) => reference.address),
  };
}

function formOf(tools: unknown): CatalogAgent["form"] {
  if (isToolMap(tools)) return othersOf(tools) === "deny" ? "names" : "openMap";
  return shortFormNames(tools) ? "names" : "toolsets";
}
