// Follows each page that no feature's own test follows. install.test.ts follows the tutorial.
import { expect, it } from "vitest";
import { startEmulator } from "../../provider/emulator";
import { makeShop } from "../access/shop";
import { addAgent, addDeployment } from "../revoke/support";
import { openGuide } from "../support/guide";
import type { GuideOptions } from "../support/guide";
import { named } from "../support/pipeline";

const RESEARCHER = "qoder/agents/researcher.yaml";
const open = (name: string, options?: GuideOptions) => openGuide(`docs/guides/${name}.md`, options);

/** Opens a guide whose reader has deployed one agent, with Read and Bash. */
async function openDeployed(name: string) {
  const guide = await open(name);
  guide.stack.write(RESEARCHER, "model: ultimate\ntools: Read, Bash\n");
  expect(await guide.stack.cli(["apply", "--yes"])).toMatchObject({ code: 0 });
  return guide;
}

it("follows the README", async () => {
  await using guide = await openGuide("README.md");
  await guide.follow();
  expect(guide.stack.cloud.toolAccess(named(guide.stack, "reviewer").id, "Bash")).toBe("asks");
});

it("configures a credential, and a second account", async () => {
  await using china = await startEmulator();
  await using guide = await open("configure", { replace: { 'region: "cn"': `baseUrl: "${china.baseUrl}"` } });
  await guide.follow();
  expect([guide.stack.cloud.agents(), china.agents()]).toMatchObject([[], [{ name: "reviewer" }]]);
});

it("declares in code", async () => {
  await using guide = await open("declare-in-code");
  await guide.follow();
  const { cloud } = guide.stack;
  expect(cloud.toolAccess(named(guide.stack, "reviewer").id, "mcp:github/delete_repo")).toBe("denied");
  expect(cloud.list("deployments")).toMatchObject([{ name: "nightly", agent: { version: 1 } }]);
});

it("imports an account with no write", async () => {
  await using guide = await open("import-an-account");
  const { stack } = guide;
  addDeployment(stack.cloud, "nightly", addAgent(stack.cloud, "reviewer"));
  await guide.follow();
  expect(stack.cloud.writes).toEqual([]);
  // This also reads the page's example of an adopt file.
  expect(await stack.cli(["validate"])).toMatchObject({ code: 0 });
});

it("finds a console edit, and keeps it", async () => {
  await using guide = await openDeployed("handle-drift");
  const { cloud } = guide.stack;
  const { id, tools } = named(guide.stack, "researcher");
  cloud.editAgent(id, { tools: [{ ...tools[0], enabled_tools: ["Read"] }] });
  await guide.follow();
  expect(cloud.agent(id).version).toBe(2);
});

it("recovers from a run that was killed after a create", async () => {
  await using guide = await open("recover-from-a-failure");
  const { stack } = guide;
  stack.write(RESEARCHER, "model: ultimate\n");
  stack.cloud.fault({ method: "POST", path: "/agents", afterHandling: true, hang: true });
  const update = stack.spawn(["up", "--yes", "--skip-preview"]);
  await expect.poll(() => stack.cloud.agents(), { timeout: 120_000 }).toHaveLength(1);
  await update.kill();
  await guide.follow();
  expect(stack.cloud.agents({ includeArchived: true })).toHaveLength(1);
});

it("audits an account", async () => {
  await using guide = await open("audit-an-account", { name: "prod" });
  makeShop(guide.stack.cloud);
  await guide.follow();
  expect(guide.stack.cloud.writes).toEqual([]);
});

it("revokes in an incident, and keeps the revocation", async () => {
  await using guide = await openDeployed("respond-to-an-incident");
  const { cloud } = guide.stack;
  const { id } = named(guide.stack, "researcher");
  const session = cloud.startSession(id, { title: "triage" }).id;
  addDeployment(cloud, "nightly", id);
  await guide.follow();
  expect([id, session].map((subject) => cloud.toolAccess(subject, "Bash"))).toEqual(["hidden", "hidden"]);
});

it("checks the service, and leaves no agent", async () => {
  await using guide = await open("check-the-service");
  await guide.follow();
  expect(guide.stack.cloud.agents()).toEqual([]);
});

it("plans and applies from a script", async () => {
  await using guide = await openDeployed("automate");
  guide.stack.write(RESEARCHER, "model: ultimate\ntools: Read\n");
  await guide.follow();
  expect(guide.stack.cloud.toolAccess(named(guide.stack, "researcher").id, "Bash")).toBe("hidden");
});

it("tests a stack with no account", async () => {
  await using guide = await open("test-a-stack");
  guide.stack.write(RESEARCHER, "model: ultimate\ntools: Read\n");
  await guide.follow();
  expect(guide.outputs.at(-1)).toMatch(/pass 2\n.* fail 0/);
});
