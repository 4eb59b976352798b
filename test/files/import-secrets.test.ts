import { execFileSync, execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { loadTree } from "../../provider/files";
import { importObjects } from "../../provider/files/import";
import { validatePaths } from "../../provider/files/validate";
import { manifest, say } from "../kinds/table";
import { canaries, harmlessTexts } from "../support/canaries";
import { agentFields, typeEverywhere } from "../support/typed-canaries";
import { filesBelow } from "./console-account";
import { folderWith, startCloud } from "./support";

const STACK_SECRET = "correct horse battery";

async function start(files = {}) {
  const { cloud, client } = await startCloud();
  const root = folderWith({ "Pulumi.yaml": "name: p\n", ...files });
  const directory = join(root, "qoder");
  const stack = { project: "p", stack: "dev", deployed: [], secrets: [STACK_SECRET] };
  const run = (more = {}) => importObjects(client, { directory, ...stack, account: true, ...more });
  const typed = [...canaries, ...[cloud.token, STACK_SECRET].map((text) => ({ form: text, text, secret: text }))];
  /** Lists the forms that are in the folder, or in what an import printed. */
  const leaked = ({ lines, warnings, left, variables }) => {
    const all = JSON.stringify([lines, warnings, left.map(({ name, reason }) => [name, reason]), variables]);
    const written = Object.entries(filesBelow(directory)).map(([path, content]) => `${path} ${content}`);
    const text = `${all} ${written.join(" ")}`.toLowerCase();
    return typed.filter(({ secret }) => text.includes(secret.toLowerCase().slice(0, 14))).map(({ form }) => form);
  };
  return { cloud, root, directory, run, typed, leaked };
}

it("writes and prints no token, credential or secret that was typed in the console", async () => {
  const { cloud, run, typed, leaked } = await start();
  typed.forEach(({ text }, index) => typeEverywhere(cloud, text, index));
  const plan = await run();
  expect(leaked(plan)).toEqual([]);
  // For each form: an agent, an environment, a store and a deployment. The others have it in their name or content.
  expect(plan.counts.written).toBe(4 * typed.length);
});

it("pulls none into a file that exists", async () => {
  const { cloud, run, typed, leaked } = await start();
  const ids = typed.map((_each, index) => cloud.createAgent({ name: `a${index}`, model: "auto" }).id);
  await run();
  typed.forEach(({ text }, index) => cloud.editAgent(ids[index], agentFields(text)));
  const plan = await run({ update: true });
  expect(leaked(plan)).toEqual([]);
  expect(plan.warnings.filter((line) => line.includes("system was not pulled"))).toHaveLength(typed.length);
});

it("writes a script with a token as a $var, with which the folder declares that script", async () => {
  const { cloud, directory, run } = await start();
  const setup_script = `git clone https://${canaries[0].text}@github.com/acme/app`;
  cloud.create("environments", { name: "prod", config: { type: "cloud", setup_script } });
  const { variables, warnings } = await run();
  expect(variables).toEqual(["environments.prod.config.setup_script"]);
  expect(warnings).toEqual([expect.stringContaining("so it is a $var. Add it to vars")]);
  const [declared] = loadTree(directory, "dev", { [variables[0]]: setup_script });
  expect(declared.argsWith(() => undefined)).toMatchObject({ config: { setupScript: setup_script } });
});

it("writes the usual examples as they are", async () => {
  const { cloud, directory, run } = await start();
  const system = harmlessTexts.join("\n");
  cloud.createAgent({ name: "a", model: "auto", system });
  cloud.create("skills", { files: { "s/SKILL.md": `${manifest("s")}\n${system}` } });
  expect(await run()).toMatchObject({ variables: [], left: [], counts: { written: 2 } });
  const agent = loadTree(directory, "dev", {}).find(({ address }) => address === "agents/a")!;
  expect(agent.argsWith(() => undefined).system).toBe(system);
});

it("says what to run so that a clone has the files that Git ignores", async () => {
  const { cloud, root, directory, run } = await start({ ".gitignore": "*.log" });
  const files = { "s/SKILL.md": manifest("s"), "s/.gitignore": "data/", "s/data/it's [1].csv": "1", "s/a.log": "x" };
  cloud.create("skills", { files });
  const git = (...args: string[]) => execFileSync("git", args, { cwd: root, encoding: "utf8" });
  git("init", "--quiet");
  const { warnings } = await run();
  await expect(validatePaths([directory], () => {})).rejects.toThrow("what Git ignores");

  const [, folder, command] = /run in (.*?): (git .*)/.exec(warnings[0])!;
  execSync(command, { cwd: folder });
  git("add", "--all");
  expect(git("ls-files", "qoder/skills").trim().split("\n")).toEqual(
    Object.keys(files)
      .map((it) => `qoder/skills/${it}`)
      .sort(),
  );
  expect(await validatePaths([directory], () => {})).toHaveLength(1);
});

it("names a pin that stays on an old version, and how to move it", async () => {
  const { cloud, directory, run } = await start();
  const { id } = cloud.createAgent({ name: "worker", model: "auto" });
  const environment_id = cloud.create("environments", { name: "prod" }).id;
  const deploy = (name: string) =>
    cloud.create("deployments", { name, agent: id, environment_id, initial_events: say("Go") });
  deploy("nightly");
  cloud.editAgent(id, { system: "New" });
  deploy("current");
  expect((await run()).warnings).toEqual([
    expect.stringMatching(
      /nightly.yaml: it pins agents.worker at version 1, and the current one is 2\..* remove it from pins in the adopt file/,
    ),
  ]);

  const worker = { id };
  const pinned = () =>
    loadTree(directory, "dev", {})
      .find(({ stem }) => stem === "nightly")!
      .argsWith(() => worker).agent;
  expect(pinned()).toMatchObject({ version: 1 });
  const adoptFile = join(directory, "_adopt.dev.yaml");
  writeFileSync(adoptFile, readFileSync(adoptFile, "utf8").replace(/^.*agents\/worker: 1.*\n/m, ""));
  expect(pinned()).toBe(worker);
});
