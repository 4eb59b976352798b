// What a lock changes in a preview, an audit and a revocation.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { nearestName } from "../../provider/access/tools/lock";
import { audit, revoke } from "../../provider/automation";
import { mcp } from "../../provider/sdk/resources/tools";
import { startCloud } from "../api/support";
import { folderOf } from "../kinds/support";
import { githubTools, lockOf } from "../support/mcp";
import { Subject } from "../support/provider";
import { deployResource, stackWith } from "../support/stored-stack";

const ORIGIN = "https://mcp.example.com";
const agent = (grants, url = `${ORIGIN}/mcp`) => ({
  model: "auto",
  mcpServers: [{ name: "github", url }],
  tools: [mcp("github", grants)],
});

async function locked(text = lockOf(ORIGIN)) {
  const cloud = await startCloud();
  const folder = folderOf({ "Pulumi.yaml": "name: shop\n", "qoder.lock.json": text, "src/index.js": "" });
  return { cloud, folder, subject: new Subject(cloud, { folder: join(folder, "src") }) };
}

it.for([
  ["delete_repo", "delete_repository"],
  ["deleteRepository", "delete_repository"],
  ["get_isue", "get_issue"],
  ["get_issues", "get_issue"],
  ["craete_issue", "create_issue"],
  ["launch", undefined],
])("the nearest tool to %s is %s", ([typed, nearest]) => {
  expect(
    nearestName(
      typed!,
      githubTools().map(({ name }) => name),
    ),
  ).toBe(nearest);
});

it.for(["allow", "ask", "deny"])(
  "refuses a misspelt name in %s, for a new, an updated and an adopted agent",
  async (list) => {
    const { cloud, folder, subject } = await locked();
    const misspelt = agent({ [list]: ["delete_repo"] });
    const refusal =
      /tools \w+ "delete_repo", which the server github does not have in qoder.lock.json. Did you mean "delete_repository"\?/;
    await expect(subject.preview(misspelt)).rejects.toThrow(refusal);
    // A closed toolset is no denial of that name, so it excuses none.
    await subject.up(agent({ allow: ["get_issue"] }));
    await expect(subject.preview(misspelt)).rejects.toThrow(refusal);
    await expect(new Subject(cloud, { folder }).preview({ ...misspelt, adoptId: subject.id })).rejects.toThrow(refusal);
  },
);

it("never refuses a denial that the live agent has, though the state lacks it", async () => {
  const { cloud, folder, subject } = await locked();
  await subject.up(agent({}));
  await revoke({ capabilities: ["mcp:github/hidden"], all: true, env: cloud.env });
  const denying = agent({ deny: ["hidden"] });

  await subject.up(denying);
  expect(subject.lines.join()).toContain(
    'warning: reviewer: tools denies "hidden", which the server github does not have',
  );
  // The second is how `--replace` is checked.
  for (const args of [{ ...denying, adoptId: subject.id }, denying]) {
    expect((await new Subject(cloud, { folder }).preview(args)).faults).toEqual([]);
  }
});

it("spells out a wildcard when it is granted, and not again", async () => {
  const { subject } = await locked();
  await subject.up(agent({ deny: ["delete_repository"] }));
  expect(subject.lines).toContain(
    "reviewer: mcp:github/* covers 3 locked tools, and any added later: get_issue, create_issue, delete_ref",
  );
  await subject.preview({ ...agent({ deny: ["delete_repository"] }), system: "New." });
  expect(subject.lines.join()).not.toContain("covers");
});

it("judges no other origin by the locked one, and says so", async () => {
  const { subject } = await locked();
  await subject.preview(agent({ deny: ["delete_repo"] }, "https://staging.example.com/mcp"));
  expect(subject.lines.join()).toContain("qoder.lock.json does not have the server github at this URL");
});

it.for([
  [`<<<<<<< HEAD\n${lockOf(ORIGIN)}`, "qoder.lock.json is damaged"],
  [lockOf(ORIGIN, [{}]), "qoder.lock.json is damaged"],
  ['{ "format": 2 }', "written by a newer release"],
])("does not take a lock that it cannot read for none (%#)", async ([text, message]) => {
  await expect((await locked(text)).subject.preview(agent({}))).rejects.toThrow(message);
});

it("warns in audit and revoke of a tool that the lock lacks, and goes on", async () => {
  const { cloud, folder } = await locked();
  const stack = stackWith(cloud, [await deployResource(cloud, "Agent", "worker", agent({}))]);
  stack.workspace.workDir = folder;
  const warnings = [
    expect.stringContaining('mcp:github/delete_repo is not in qoder.lock.json. Did you mean "delete_repository"?'),
  ];
  const revoked = (tool: string) => revoke({ stack, all: true, capabilities: [`mcp:github/${tool}`] });

  expect(await audit({ stack, can: "mcp:github/delete_repo" })).toMatchObject({
    warnings,
    subjects: [{ name: "worker" }],
  });
  expect((await audit({ stack, can: "mcp:github/*" })).warnings).toBeUndefined();
  expect(await revoked("delete_repo")).toMatchObject({ outcome: "revoked", warnings });
  expect(await revoked("delete_ref")).toMatchObject({ outcome: "revoked", warnings: [] });

  writeFileSync(join(folder, "qoder.lock.json"), "{");
  expect(await revoked("get_issue")).toMatchObject({
    outcome: "revoked",
    warnings: expect.arrayContaining([expect.stringContaining("damaged")]),
  });
});
