// Builds nodes with few words. Each object's name is its id without the prefix.

import * as access from "../../provider/access";
import { agentNode } from "../../provider/kinds/agent/node";
import { credentialNode } from "../../provider/kinds/credential/node";
import { deploymentNode } from "../../provider/kinds/deployment/node";
import { environmentNode } from "../../provider/kinds/environment/node";
import { sessionNode } from "../../provider/kinds/session/parse";

const identity = (key: string, facts = {}) => ({
  key,
  name: key.replace(/^[a-z]+_/, ""),
  managedBy: "shop/prod",
  updatedAt: "2026-01-01T00:00:00Z",
  ...facts,
});

/** `Bash?` asks first. */
export const tools = (...names: string[]) => [
  {
    type: "agent_toolset_20260401",
    enabledTools: names.map((name) => name.replace("?", "")),
    configs: names
      .filter((name) => name.endsWith("?"))
      .map((name) => ({ name: name.slice(0, -1), permissionPolicy: { type: "always_ask" } })),
  },
];

export const roster = (...pins: [string, unknown][]) => ({
  type: "coordinator",
  agents: pins.map(([name, version]) => ({ type: "agent", id: `agent_${name}`, version })),
});

export const agent = (name: string, version: number | undefined, spec, facts = {}) =>
  agentNode(identity(`agent_${name}`, { version, ...facts }), spec);

export const oldAgent = (name: string, version: number, spec, facts = {}) =>
  agent(name, version, spec, { superseded: true, ...facts });

export const deployment = (name: string, [agentName, version]: [string, unknown], spec = {}, facts = {}) =>
  deploymentNode(identity(`dep_${name}`, facts), {
    agent: { id: `agent_${agentName}`, version },
    environmentId: "env_closed",
    ...spec,
  });

export const session = (name: string, [agentName, version]: [string, number], snapshot, spec = {}, shared?) =>
  sessionNode(
    { key: `sess_${name}`, name, createdAt: "2026-06-01T00:00:00Z" },
    {
      agent: { id: `agent_${agentName}`, name: agentName, version, ...snapshot },
      environmentId: "env_closed",
      ...spec,
    },
    shared,
  );

export const environment = (name: string, networking, facts = {}) =>
  environmentNode(identity(`env_${name}`, facts), { config: { type: "cloud", networking } });

export const limited = (...allowedHosts: string[]) => ({ type: "limited", allowedHosts });
export const onlyHosts = (...allowedHosts: string[]) => ({ type: "allowed_hosts", allowedHosts });
export const unrestricted = { type: "unrestricted" };

export const vault = (name: string, facts = {}) => ({ ...identity(`vault_${name}`, facts), kind: "vault" as const });
export const store = (name: string, facts = {}) => ({
  ...identity(`memstore_${name}`, facts),
  kind: "memoryStore" as const,
});

export const variable = (secretName: string, vaultName: string, networking?, facts = {}) =>
  credentialNode(identity(`vcred_${secretName}`, facts), {
    vaultId: `vault_${vaultName}`,
    auth: { type: "environment_variable", secretName, secretValue: "hunter2", networking },
  });

export const mount = (memoryStoreId: string, access: string) => ({ type: "memory_store", memoryStoreId, access });
export const nightly = { type: "cron", expression: "0 3 * * *", timezone: "UTC" };

const KINDS = ["agent", "deployment", "session", "environment", "vault", "memoryStore", "file", "skill"] as const;
const environments = () => [environment("closed", onlyHosts()), environment("open", unrestricted)];

/** A whole account, with the environments `closed` and `open`. */
export const account = (...nodes: access.Node[]) => new access.Graph([...environments(), ...nodes], KINDS);

/** The part of an account that a plan has read. */
export const partOfAccount = (...nodes: access.Node[]) => new access.Graph([...environments(), ...nodes]);
