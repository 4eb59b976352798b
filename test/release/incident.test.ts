import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { addAgent, addDeployment, roster } from "../revoke/support";
import { named, said, toolset } from "../support/pipeline";
import { startStack } from "../support/stack";

it("revokes through a roster, is stopped from granting again, and keeps or undoes the revocation", async () => {
  const [audit, revoke, archive, apply, pull, undo] = [
    "audit --can Bash",
    "revoke Bash --agent researcher --pause",
    "revoke Bash --agent researcher --archive-sessions",
    "apply",
    "import --all --update --out agents",
    "apply --on-drift revert",
  ].map((command) => command.split(" "));
  await using stack = await startStack();
  const { cloud } = stack;
  const confirmed = (args: string[]) => stack.cli([...args, "--yes"]);
  const file = (stem, fields) => stack.write(`agents/${stem}.yaml`, stringify({ model: "ultimate", ...fields }));
  stack.program('qoder.agentsFromDirectory("agents");');
  file("researcher", { tools: toolset("Bash", "Read", "Write") });
  file("lead", { tools: toolset("Read"), multiagent: { type: "coordinator", agents: [{ $agent: "researcher" }] } });
  expect(await confirmed(apply)).toMatchObject({ code: 0 });

  const [researcher, lead] = [named(stack, "researcher").id, named(stack, "lead").id];
  const [direct, led] = [researcher, lead].map((id) => cloud.startSession(id).id);
  const nightly = addDeployment(cloud, "nightly", lead);
  expect(await stack.cli(audit)).toMatchObject(said(0, "5 of 5 subjects match"));
  expect(await confirmed(revoke)).toMatchObject(said(1, `session ${led} has Bash through lead > researcher`));
  expect(await confirmed(archive)).toMatchObject(said(0, "Verified"));
  expect([cloud.toolAccess(direct, "Bash"), cloud.get(nightly).status]).toEqual(["hidden", "paused"]);

  cloud.clearRequests();
  expect(await confirmed(apply)).toMatchObject(said(3, "researcher: would revert a change made outside Pulumi"));
  expect(cloud.writes).toEqual([]);
  expect(await confirmed(undo)).toMatchObject({ code: 0 });
  expect(cloud.toolAccess(researcher, "Bash")).toBe("runs");
  expect(cloud.get(lead).multiagent).toEqual(roster([researcher, cloud.get(researcher).version]));

  expect(await confirmed(archive)).toMatchObject({ code: 0 });
  expect(await stack.cli(pull)).toMatchObject({ code: 0 });
  expect(readFileSync(join(stack.dir, "agents/researcher.yaml"), "utf8")).not.toContain("Bash");
  cloud.clearRequests();
  expect(await confirmed(apply)).toMatchObject({ code: 0 });
  expect(cloud.writes).toEqual([]);

  // An apply that takes a capability away gives the command that finishes the job.
  file("researcher", { tools: toolset("Read") });
  const { stderr } = await confirmed(apply);
  expect(stderr).toContain(`researcher: lost Write, which is still held by 1 live session (${direct}), the deployment`);
  const [, suggested] = /run: pulumi-qoder (.*)/.exec(stderr)!;
  expect(await confirmed(suggested.split(" "))).toMatchObject({ code: 0 });
  expect(cloud.toolAccess(direct, "Write")).toBe("hidden");
});

it("applies cleanly after a revocation is pulled into an imported account that had an old pin", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const worker = addAgent(cloud, "worker");
  const lead = addAgent(cloud, "lead", { tools: toolset("Read"), multiagent: roster([worker, 1]) });
  cloud.editAgent(worker, { description: "A typo fix." });
  const nightly = addDeployment(cloud, "nightly", lead);
  stack.program('qoder.fromDirectory("qoder");');
  const run = async (line: string) => expect(await stack.cli(line.split(" ")), line).toMatchObject({ code: 0 });
  await run("import --account --out qoder");
  await run("apply --yes");

  await run("revoke Bash --agent worker --yes");
  await run("import --update --out qoder");
  cloud.clearRequests();
  await run("apply --yes");
  expect(cloud.writes).toEqual([]);
  expect(cloud.get(lead).multiagent).toEqual(roster([worker, 3]));
  expect(cloud.get(nightly)).toMatchObject({ status: "active", agent: { version: 2 } });
  await run("drift");
});
