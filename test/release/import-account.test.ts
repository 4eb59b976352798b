import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { filesBelow, HANDBOOK, LOGO, makeConsoleAccount } from "../files/console-account";
import { succeeded } from "../support/process";
import { type Stack, startStack } from "../support/stack";

const json = async (stack: Stack, ...args: string[]) =>
  JSON.parse((await stack.cli([...args, "--format", "json"])).stdout);

it("takes over an account that was made in the console with no write, and deploys it to a second one", async () => {
  // init names the project after its folder, and starts from one that has only the package.
  await using stack = await startStack({ project: "project" });
  succeeded("stack rm", await stack.pulumi(["stack", "rm", "--yes", "dev"]));
  for (const name of ["Pulumi.yaml", "index.js"]) rmSync(join(stack.dir, name));
  const { cloud } = stack;
  const made = makeConsoleAccount(cloud);
  const folder = join(stack.dir, "qoder");
  const access = await json(stack, "audit");
  expect(access.subjects).toHaveLength(6);
  cloud.clearRequests();

  const imported = succeeded("init", await stack.cli(["init", "--import"]));
  succeeded("stack init", await stack.pulumi(["stack", "init", "dev"]));
  expect(imported.stderr).toMatch(/^(warning: .*: it pins .*\n){3}$/);
  expect(imported.stdout).toContain(`left File ${made.file} (handbook.csv)`);
  expect(JSON.stringify(filesBelow(folder)) + imported.stdout).not.toContain("CANARY");

  const planned = await stack.cli(["plan", "--format", "json"]);
  const plan = JSON.parse(planned.stdout);
  expect(plan).toMatchObject({
    widens: false,
    destroys: false,
    changesCode: false,
    changesPrompt: false,
    warnings: [],
  });
  expect(plan.changes.map(({ action, summary }) => `${action}: ${summary}`)).toEqual(
    Array(14).fill("adopt: stays as it is"),
  );
  const applied = succeeded("apply", await stack.cli(["apply", "--yes"]));
  expect(cloud.writes).toEqual([]);
  expect(planned.output + applied.output + JSON.stringify(await stack.state())).not.toContain("CANARY");

  const drift = await json(stack, "drift", "--account");
  // The file that could not be downloaded is `external` in the adopt file.
  expect(drift).toMatchObject({ changes: [], unmanaged: [] });
  const adopted = await json(stack, "audit");
  expect(adopted.subjects).toEqual(
    access.subjects.map((it) => ({ ...it, managedBy: it.kind === "session" ? null : adopted.stack })),
  );

  const name = "qoder/environments/prod.yaml";
  const commented = `# Ask before you change this.\n${readFileSync(join(stack.dir, name), "utf8")}`.replace(
    "type: limited",
    "type: limited # never unrestricted",
  );
  stack.write(name, commented);
  cloud.edit(made.environment, { config: { ...made.config, packages: { pip: ["requests", "rich"] } } });
  const pulled = succeeded("import", await stack.cli(["import", "--update", "--out", "qoder"]));
  expect(pulled).toMatchObject({ stderr: "", stdout: expect.stringContaining("0 written, 1 updated, 13 kept") });
  expect(readFileSync(join(stack.dir, name), "utf8")).toBe(commented.replace("[requests]", "[requests, rich]"));

  const second = cloud.addAccount("pt-second");
  await using other = await startStack({
    cloud,
    project: "project",
    name: "prod",
    env: { QODER_ACCESS_TOKEN: "pt-second" },
  });
  for (const each of ["Pulumi.yaml", "index.mjs", "qoder"]) {
    cpSync(join(stack.dir, each), join(other.dir, each), { recursive: true });
  }
  other.write("qoder/files/handbook-csv.yaml", "path: handbook.csv\n");
  other.write("qoder/files/handbook.csv", HANDBOOK);
  const names = [...JSON.stringify(filesBelow(folder)).matchAll(/\$var: ([\w.-]+)/g)].map(([, each]) => each);
  await other.configure(Object.fromEntries(names.map((each) => [`project:${each}`, { secret: `value-of-${each}` }])));
  await other.up();

  for (const collection of ["agents", "environments", "vaults", "credentials", "files", "deployments"] as const) {
    expect(second.list(collection), collection).toHaveLength(cloud.list(collection).length);
  }
  expect(second.skillFiles(second.list("skills")[0].id)["style/assets/logo.png"]).toEqual(LOGO);
  const deployment = (title: string) => second.reveal(second.list("deployments").find((it) => it.name === title)!.id);
  expect(deployment("每周").status).toBe("paused");
  expect(deployment("nightly")).toMatchObject({
    environment_variables: expect.stringContaining("DB_PASSWORD=value-of-"),
    resources: expect.arrayContaining([
      expect.objectContaining({ authorization_token: expect.stringContaining("value-of-") }),
      expect.objectContaining({ file_id: second.list("files")[0].id }),
    ]),
  });
}, 900_000);
