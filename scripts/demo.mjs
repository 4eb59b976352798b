// `npm start`: deploys the root Pulumi.yaml with the real CLI against the emulator.
// Every indented line that it prints is the engine's or the command's own, or read from the emulator.
import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import colors from "picocolors";
import { startEmulator } from "pulumi-qoder/testing";
import { model } from "../examples/agent-tests/model.mjs";
import { linkPackages, sandboxEnv } from "./sandbox.mjs";
import { checkout } from "./system.mjs";

const folder = mkdtempSync(join(tmpdir(), "pulumi-qoder-demo-"));
const cloud = await startEmulator();
const env = { ...(await sandboxEnv(folder)), ...cloud.env };
const stack = "demo";

const engine = (args) => promisify(execFile)("pulumi", ["--non-interactive", ...args], { cwd: folder, env });
const heading = (text) => console.log(`\n${colors.bold(text)}`);
const show = (source, text) => console.log(`  ${colors.dim(source.padEnd(7))} ${text}`);

/** Runs `pulumi-qoder`. Its exit codes 2 and 3 are results, and not failures. */
async function qoder(...args) {
  cloud.clearRequests();
  const command = [join(checkout, "dist/cli/main.js"), ...args, "--stack", stack];
  const { stdout, code = 0 } = await promisify(execFile)(process.execPath, command, { cwd: folder, env }).catch(
    (error) => {
      if (error.code > 1) return error;
      throw error;
    },
  );
  return { stdout, code };
}

/** Runs a Pulumi command, and shows what the provider said and the engine's count of resources. */
async function pulumi(command, config = {}) {
  cloud.clearRequests();
  const { stdout } = await engine([
    command,
    ...(command === "preview" ? [] : ["--yes", "--skip-preview"]),
    ...["--stack", stack, "--suppress-outputs"],
    ...Object.entries(config).flatMap(([key, value]) => ["--config", `${key}=${value}`]),
  ]);
  const section = (title) => {
    const [, body = ""] = new RegExp(`^${title}:\\n((?: .*\\n|\\n)*)`, "m").exec(stdout) ?? [];
    return body.match(/(?<=^ {4})\S.*/gm) ?? [];
  };
  for (const line of section("Diagnostics")) show("pulumi", line);
  show("pulumi", section("Resources").join(", "));
}

function showRows(source, { stdout, code }) {
  for (const row of stdout.match(/(?<=^ {2})\S.*/gm)) show(source, `${row} (exit ${code})`);
}

function showWrites() {
  for (const { method, path, body, status } of cloud.writes) {
    show("service", `${method} ${path}${body?.version ? ` on version ${body.version}` : ""} -> ${status}`);
  }
  if (cloud.writes.length === 0) show("service", `${cloud.requests.length} requests`);
}

function showMcpPolicies({ name, tools }) {
  const { mcp_server_name: server, configs, permission_policy: others } = tools.find((it) => it.type === "mcp_toolset");
  const named = configs.map((tool) => `${tool.name} ${tool.permission_policy.type}`).join(", ");
  show("service", `${name} on ${server}: ${named}, others ${others.type}`);
}

const agentNamed = (wanted) => cloud.agents().find(({ name }) => name === wanted);

async function tellStory() {
  console.log("Deploying examples/demo with the Pulumi CLI, against an emulator of Qoder on this machine.");
  // Pulumi leaves a config file beside the project file, so it is given a copy of the project.
  for (const path of ["Pulumi.yaml", "examples/demo"])
    cpSync(join(checkout, path), join(folder, path), { recursive: true });
  writeFileSync(join(folder, "package.json"), "{}");
  linkPackages(folder);
  await engine(["stack", "init", stack]);

  heading("1. Create a component with two agents: pulumi up");
  await pulumi("up");
  showWrites();
  showMcpPolicies(agentNamed("writer"));

  heading("2. Reorder the reviewer's tools: pulumi up");
  await pulumi("up", { reviewerTools: "Grep,Read" });
  showWrites();

  heading("3. Add Bash to them, and save the plan for review: pulumi-qoder plan --save-plan plan.json");
  await engine(["config", "set", "reviewerTools", "Grep,Read,Bash", "--stack", stack]);
  showRows("plan", await qoder("plan", "--save-plan", "plan.json"));

  heading("4. Someone adds WebFetch too, after the review: pulumi-qoder apply --plan plan.json --yes");
  await engine(["config", "set", "reviewerTools", "Grep,Read,Bash,WebFetch", "--stack", stack]);
  showRows("apply", await qoder("apply", "--plan", "plan.json", "--yes"));
  show("service", `${cloud.writes.length} writes`);

  heading("5. Apply Bash alone, while someone edits the reviewer's description in the console: pulumi up");
  const { id } = agentNamed("reviewer");
  cloud.beforeNextWrite(() => cloud.editAgent(id, { description: "Owned by QA" }));
  await pulumi("up", { reviewerTools: "Grep,Read,Bash" });
  showWrites();
  const { version, description, tools } = cloud.agent(id);
  show("service", `reviewer is at version ${version}: "${description}", with ${tools[0].enabled_tools.join(", ")}`);

  heading("6. Open a session of the reviewer, and clean up: pulumi destroy");
  const session = cloud.startSession(id).id;
  await pulumi("destroy");
  const archived = cloud.agents({ includeArchived: true }).filter((agent) => agent.archived_at);
  show("service", `${cloud.agents().length} agents active, ${archived.length} archived`);

  heading("7. The session outlives its agent. Take Bash from it: pulumi-qoder revoke Bash --agent reviewer --yes");
  const askForBash = () => cloud.sendMessage(session, "Use Bash")[0].outcome;
  const before = askForBash();
  const { stdout } = await qoder("revoke", "Bash", "--agent", "reviewer", "--yes");
  for (const line of stdout.match(/(?<=^ {2})\S.*|^Verified.*/gm)) show("revoke", line);
  show("service", `a call of Bash in that session: "${before}" before, "${askForBash()}" now`);

  heading("8. Deploy examples/agent-tests, and edit its prompt from 30 to 90 days: pulumi-qoder test --changed");
  await stopBadPrompt();
}

/** The emulator runs no model, so the example's `model` function takes its place. */
async function stopBadPrompt() {
  const project = join(folder, "agent-tests");
  cpSync(join(checkout, "examples/agent-tests"), project, { recursive: true });
  cloud.configure({ model });
  await engine(["stack", "init", stack, "--cwd", project]);
  await engine(["up", "--yes", "--skip-preview", "--cwd", project]);
  const file = join(project, "qoder/agents/refunds.md");
  writeFileSync(file, readFileSync(file, "utf8").replace("30 days", "90 days"));
  const { stdout, code } = await qoder("test", "--changed", "--cwd", project);
  const lines = stdout.split("\n").filter(Boolean);
  for (const line of [...lines.slice(0, -1), `${lines.at(-1)} (exit ${code})`]) show("test", line);
  const { version, system } = agentNamed("refunds");
  show("service", `refunds is still at version ${version}: "${system}"`);
}

try {
  await tellStory();
} catch (error) {
  console.error(`${error.stdout ?? ""}${error.message}`);
  process.exitCode = 1;
} finally {
  await cloud.close();
  rmSync(folder, { recursive: true, force: true });
}
