import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import type { Emulator } from "../../provider/emulator";
import { agent } from "../../provider/kinds/agent";
import { environment } from "../../provider/kinds/environment";
import { warnOfHolders } from "../../provider/pipeline/apply/holders";
import { withAccounts } from "../../provider/pipeline/engine/accounts";
import { useCloud, wireTools } from "../support/cloud";
import { addAgent, addDeployment, roster, server } from "./support";

let cloud: Emulator;
useCloud((started) => (cloud = started));

/** The warnings after an update that made this one change. */
async function warningsAfter({
  id,
  name = "researcher",
  action = "update",
  lost = [] as string[],
  kind = agent as any,
  fate = "removed",
}) {
  const changes = lost.map((capability) => ({ name: capability, from: "allow", to: "off" }));
  const change = { urn: "urn", id, name, action, capabilities: { changes } };
  const warnings: string[] = [];
  const engine = { config: async () => ({}), env: cloud.env };
  await withAccounts(engine as any, async (accounts) => {
    const account = await accounts.default();
    const plan = {
      objects: [{ record: { urn: "urn", id, account: "default" } }],
      removals: action === "delete" ? [{ kind, fate, prior: { id }, account }] : [],
      preview: { accounts: new Map([["default", account.api.settings]]) },
    };
    await warnOfHolders(plan as any, [change] as any, accounts, (warning) => warnings.push(warning));
  });
  return warnings;
}

it("names the sessions, rosters and deployments that keep a capability, and hides the stack's own names", async () => {
  const metadata = { "pulumi.owner": "shop/prod/0123" };
  const id = addAgent(cloud, "researcher", { metadata });
  const lead = addAgent(cloud, "secret name", { multiagent: roster([id, 1]), metadata });
  const [nightly, session] = [addDeployment(cloud, "nightly", id), cloud.startSession(id).id];
  cloud.editAgent(id, { tools: wireTools("Read") });
  cloud.startSession(id);
  expect(await warningsAfter({ id, lost: ["Bash"] })).toEqual([
    `researcher: lost Bash, which is still held by 1 live session (${session}), the roster of ${lead} of this stack, ` +
      `the deployment "nightly" (${nightly}). To take it from them too, run: pulumi-qoder revoke Bash --agent researcher`,
  ]);
  expect(cloud.writes).toEqual([]);
});

it.each([
  ["it's $(echo mine) `echo too`", true],
  ["--all", false],
  ["two\nlines", false],
])("gives a command that a shell reads as meant, for an agent named %j", async (name, isByName) => {
  const id = addAgent(cloud, name, { mcp_servers: [server("hub")] });
  cloud.startSession(id);
  cloud.editAgent(id, { mcp_servers: [] });
  const [warning] = await warningsAfter({ id, name, lost: ["mcp:hub/*"] });
  const words = execFileSync("sh", ["-c", `printf '%s\\n' ${warning.split("run: ")[1]}`], { encoding: "utf8" });
  expect(words.trimEnd().split("\n")).toEqual(["pulumi-qoder", "revoke", "mcp:hub/*", "--agent", isByName ? name : id]);
});

it("suggests no revocation that would take what the program still grants", async () => {
  const id = addAgent(cloud, "lead", { multiagent: roster([addAgent(cloud, "researcher"), 1]) });
  cloud.startSession(id);
  cloud.editAgent(id, { tools: wireTools("Read") });
  expect(await warningsAfter({ id, lost: ["Bash"] })).toEqual([expect.stringMatching(/held by 1 live.*qoder audit/)]);
});

it("names only the live sessions of an object that was ended", async () => {
  const researcher = addAgent(cloud, "researcher");
  addDeployment(cloud, "nightly", researcher);
  const id = cloud.list("environments")[0].id;
  const [live, archived] = [1, 2].map(() => cloud.startSession(researcher, { environment_id: id }).id);
  cloud.archive(archived);
  cloud.archive(id);
  expect(await warningsAfter({ id, name: "box", action: "delete", kind: environment })).toEqual([
    `box: ${id} was removed, but is still named by 1 live session (${live}).`,
  ]);
});

it("reads nothing unless something was taken away or ended, and only warns if it cannot read", async () => {
  const id = addAgent(cloud, "researcher");
  expect(await warningsAfter({ id })).toEqual([]);
  expect(await warningsAfter({ id, action: "delete", fate: "retained" })).toEqual([]);
  expect(cloud.requests).toEqual([]);
  for (const collection of ["sessions", "agents"]) {
    cloud.configure({ forbiddenCollections: [collection] });
    expect(await warningsAfter({ id, lost: ["Bash"] })).toEqual([expect.stringContaining("could not check")]);
  }
});
