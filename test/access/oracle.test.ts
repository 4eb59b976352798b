import fc from "fast-check";
import { expect, it } from "vitest";
import * as access from "../../provider/access";
import type { Emulator } from "../../provider/emulator";
import { agent } from "../../provider/kinds/agent";
import { agentNode } from "../../provider/kinds/agent/node";
import { credential } from "../../provider/kinds/credential";
import { credentialNode } from "../../provider/kinds/credential/node";
import { deployment } from "../../provider/kinds/deployment";
import { deploymentNode } from "../../provider/kinds/deployment/node";
import { environment } from "../../provider/kinds/environment";
import { environmentNode } from "../../provider/kinds/environment/node";
import { growth, type Records, recordsOf } from "../support/access-oracle";
import { useCloud, wireTools } from "../support/cloud";
import { slice } from "../support/slice";

let cloud: Emulator;
useCloud((started) => (cloud = started));

/** Every pin follows its agent, so that it is judged only by what it grants. */
function graphOf(records: Records) {
  const follows = records.agents.map(([{ id }]) => id);
  const facts = (record) => ({
    key: record.id,
    name: record.id,
    follows,
    ended: record.archived_at ? ("archived" as const) : undefined,
  });
  return new access.Graph([
    ...records.agents.flatMap((versions) =>
      versions.map((it, index) =>
        agentNode({ ...facts(it), version: it.version, superseded: index > 0 }, agent.remote.parse(it).spec),
      ),
    ),
    ...records.environments.map((it) => environmentNode(facts(it), environment.remote.parse(it).spec)),
    ...records.vaults.map((it) => ({ ...facts(it), kind: "vault" as const })),
    ...records.credentials.map((it) => credentialNode(facts(it), credential.remote.parse(it).spec)),
    ...records.deployments.map((it) => deploymentNode(facts(it), deployment.remote.parse(it).spec)),
  ]);
}

const TOOLS = [["Read"], ["Read", "Bash"], ["WebFetch"], []];
const NETWORKS = [
  { type: "allowed_hosts", allowed_hosts: ["a.example.com"] },
  { type: "limited", allowed_hosts: ["a.example.com"] },
  { type: "limited", allowed_hosts: ["*.example.com"] },
  { type: "unrestricted" },
];

/** Makes an account, and gives its edits. Each takes a number from 0 to 3. */
function makeAccount() {
  cloud.reset();
  const [worker, lead] = ["worker", "lead"].map(
    (name) => cloud.createAgent({ name, model: "auto", tools: wireTools("Read") }).id,
  );
  const env = cloud.create("environments", { name: "env" }).id;
  const vault = cloud.create("vaults", { display_name: "vault" }).id;
  const store = cloud.create("memory_stores", { name: "store" }).id;
  const pin = (id: string, back: number) => ({
    type: "agent",
    id,
    version: Math.max(1, cloud.agent(id).version - back),
  });
  const initial_events = [{ type: "user.message", content: [{ type: "text", text: "Go." }] }];
  const { id } = cloud.create("deployments", { name: "run", agent: pin(lead, 0), environment_id: env, initial_events });
  let secrets = 0;
  const edits: ((choice: number) => unknown)[] = [
    (n) => cloud.editAgent(worker, { tools: wireTools(...TOOLS[n]) }),
    (n) => cloud.editAgent(lead, { tools: wireTools(...TOOLS[n]) }),
    (n) => cloud.editAgent(worker, { system: `Prompt ${n}.` }),
    (n) =>
      cloud.editAgent(worker, { mcp_servers: n ? [{ name: "gh", type: "url", url: `https://mcp.example/${n}` }] : [] }),
    (n) =>
      cloud.editAgent(lead, {
        multiagent:
          n === 3
            ? null
            : { type: "coordinator", agents: [{ ...pin(worker, n), ...(n === 2 && { version: "latest" }) }] },
      }),
    (n) => cloud.edit(id, { agent: pin(lead, n) }),
    (n) => cloud.edit(env, { config: { type: "cloud", networking: NETWORKS[n] } }),
    (n) => cloud.edit(id, { vault_ids: n % 2 ? [vault] : [] }),
    (n) =>
      cloud.edit(id, {
        resources: n
          ? [{ type: "memory_store", memory_store_id: store, access: n > 1 ? "read_write" : "read_only" }]
          : [],
      }),
    (n) => cloud.edit(id, { budget: n ? { type: "limit", max_credit_cost: `${n}` } : null }),
    () => cloud.edit(id, { status: cloud.get(id).status === "active" ? "paused" : "active" }),
    (n) => cloud.edit(id, { schedule: n % 2 ? { type: "cron", expression: "0 3 * * *", timezone: "UTC" } : null }),
    (n) => cloud.edit(id, { environment_variables: n ? `KEY=${n}` : null }),
    (n) => {
      const auth = { type: "environment_variable", secret_name: `S${secrets++}`, secret_value: "x" };
      const [newest] = cloud.list("credentials");
      return n === 0 && newest ? cloud.archive(newest.id) : cloud.create("credentials", { vault_id: vault, auth });
    },
  ];
  return edits;
}

/**
 * Some edits widen though no subject can do more: a roster, pin or vault that brings nothing new, a schedule for a paused
 * deployment, and a coordinator's own gain of what a member has.
 */
const mayWidenAlone = (edit: number) =>
  [4, 5, 7, 11].includes(edit) || (edit === 1 && cloud.agents().some(({ multiagent }) => multiagent));

it("widens whenever the oracle finds that access grew, and holds a plan to itself", () => {
  const numRuns = slice(30);
  const seen = { grew: 0, passed: 0 };
  const steps = fc.array(fc.tuple(fc.noBias(fc.nat(13)), fc.noBias(fc.nat(3))), { minLength: 12, maxLength: 20 });
  const property = fc.property(steps, (chosen) => {
    const edits = makeAccount();
    for (const [edit, choice] of chosen) {
      const before = recordsOf(cloud);
      edits[edit](choice);
      const after = recordsOf(cloud);
      const [earlier, later] = [graphOf(before), graphOf(after)];
      const gains = [...access.compareGraphs(earlier, later).values()].flatMap((row) =>
        row.widens ? row.changes : [],
      );
      const grown = growth(before, after);
      if (grown.length > 0) expect(gains, grown.join("\n")).not.toEqual([]);
      else if (!mayWidenAlone(edit)) expect(gains).toEqual([]);
      expect(access.accessBeyond(access.saveAccess(earlier, later), earlier, later)).toEqual([]);
      expect(access.accessBeyond(access.saveAccess(earlier, earlier), earlier, later).length > 0).toBe(
        gains.length > 0,
      );
      if (grown.length > 0) seen.grew++;
      else if (gains.length === 0) seen.passed++;
    }
  });
  fc.assert(property, { seed: 12, numRuns, endOnFailure: true });
  expect(Math.min(seen.grew, seen.passed)).toBeGreaterThan((numRuns * 5) / 3);
});
