import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { describe, expect, it, vi } from "vitest";
import { loadTree } from "../../provider/files";
import { findTree, importObjects } from "../../provider/files/import";
import { readAdoptFile } from "../../provider/files/load/adoptions";
import { readLocalContent } from "../../provider/runtime/local-content";
import { manifest, MCP, say } from "../kinds/table";
import { filesBelow, LOGO, makeConsoleAccount, REPOSITORY } from "./console-account";
import { folderWith, startCloud } from "./support";

async function start() {
  const { cloud, client } = await startCloud();
  const root = folderWith({ "Pulumi.yaml": "name: p\n" });
  const directory = join(root, "qoder");
  const run = (more: any = {}) =>
    importObjects(client, { directory, project: "p", stack: "dev", deployed: [], account: !more.update, ...more });
  const read = (name: string) => readFileSync(join(directory, name), "utf8");
  const edit = (name: string, from: string, to: string) => {
    expect(read(name)).toContain(from);
    writeFileSync(join(directory, name), read(name).replace(from, to));
  };
  const adoptions = () => Object.fromEntries(readAdoptFile(join(directory, "_adopt.dev.yaml")));
  return { cloud, client, root, directory, run, read, edit, adoptions };
}

describe("import --account", () => {
  it("writes every kind with references, and keeps what is true of one account in the adopt file", async () => {
    const { cloud, directory, run, read, adoptions } = await start();
    const made = makeConsoleAccount(cloud);
    const { left, warnings, variables } = await run();

    const { "_adopt.dev.yaml": _, ...files } = filesBelow(directory);
    expect(Object.keys(files).join(" ")).toBe(
      "agents/lead.yaml agents/reviewer-2.yaml agents/reviewer.yaml agents/代码审查.yaml credentials/api-key.yaml " +
        `credentials/docs-example-com.yaml credentials/${new URL(MCP).hostname.replaceAll(".", "-")}.yaml ` +
        "deployments/nightly.yaml deployments/每周.yaml environments/prod-2.yaml environments/prod.yaml " +
        "memory_stores/notes.yaml skills/写作-风格.yaml skills/写作-风格/SKILL.md skills/写作-风格/assets/logo.png " +
        "skills/写作-风格/assets/windows.txt vaults/密钥.yaml",
    );
    expect(JSON.stringify(files)).not.toMatch(/CANARY|(agent|env|vault|skill|file|memstore)_[\da-f]{8}/);
    expect(readFileSync(join(directory, "skills/写作-风格/assets/logo.png"))).toEqual(LOGO);
    expect(read("skills/写作-风格/assets/windows.txt")).toBe("\uFEFFa\r\nb\r\n");
    expect(variables).toEqual(
      expect.arrayContaining([
        "credentials.api-key.auth.secret_value",
        "credentials.docs-example-com.auth.refresh.token_endpoint_auth.client_secret",
        "deployments.nightly.environment_variables.logLevel",
        "deployments.nightly.resources.acme-shop.authorization_token",
      ]),
    );
    expect(adoptions()).toMatchObject({
      "agents/lead": { id: made.lead, pins: { "agents/reviewer": 1 } },
      "agents/reviewer-2": { pins: { "skills/写作-风格": made.oldSkill } },
      "deployments/每周": { pins: { "agents/reviewer": 1 } },
      "files/handbook-csv": { id: made.file, external: true },
    });
    expect(adoptions()["deployments/nightly"].pins).toEqual({});
    expect(left.map(({ id, reason }) => [id, reason])).toEqual([
      [made.file, "Qoder does not give a file's content back."],
      [made.store, "they are data, which agents write."],
    ]);
    expect(warnings).toEqual([
      expect.stringMatching(
        /lead.yaml: it pins agents\/reviewer at version 1, and the current one is 2.* remove it from pins/,
      ),
      expect.stringContaining("reviewer-2.yaml: it pins skills/"),
      expect.stringContaining("每周.yaml: it pins agents/reviewer at version 1"),
    ]);
    expect(loadTree(directory, "dev", {})).toHaveLength(14);
    expect(() => loadTree(directory, "prod", {})).toThrow("files/handbook-csv");
    expect(cloud.writes).toEqual([]);
  });

  it("overwrites nothing when it runs again, and adds what is new", async () => {
    const { cloud, directory, run, edit } = await start();
    makeConsoleAccount(cloud);
    await run();
    edit("environments/prod.yaml", "echo one", "echo edited");
    edit("skills/写作-风格/SKILL.md", "Two.", "Edited.");
    const before = filesBelow(directory);
    expect(await run()).toMatchObject({ writes: [], counts: { written: 0, kept: 14 } });

    const { id } = cloud.create("environments", { name: "PROD" });
    await run();
    expect(filesBelow(directory)).toEqual({
      ...before,
      "_adopt.dev.yaml": expect.stringContaining(
        `${before["_adopt.dev.yaml"]}environments/prod-3:\n  id: ${id}\n  seen: `,
      ),
      "environments/prod-3.yaml": expect.stringContaining("name: PROD"),
    });
  });

  it("leaves another stack's objects, and refers to them through the adopt file", async () => {
    const { cloud, directory, run, adoptions } = await start();
    const metadata = { "pulumi.owner": "shop/prod/1" };
    const agent = cloud.createAgent({ name: "shared", model: "auto", metadata }).id;
    const environment = cloud.create("environments", { name: "shared", metadata }).id;
    cloud.archive(cloud.create("environments", { name: "gone" }).id);
    cloud.create("deployments", { name: "ours", agent, environment_id: environment, initial_events: say("Go") });
    const { left, counts } = await run();
    expect(left.map(({ reason }) => reason)).toEqual(Array(2).fill(expect.stringContaining("the stack shop/prod")));
    expect(counts.written).toBe(1);
    expect(loadTree(directory, "dev", {})[0].argsWith(() => undefined)).toMatchObject({
      agent: { id: agent, version: 1 },
      environmentId: environment,
    });

    await run({ ids: [environment] });
    expect(adoptions()["environments/shared"]).toEqual({
      id: environment,
      pins: {},
      seen: expect.any(String),
      external: false,
    });
  });

  it("leaves what this stack has marked, unless it has read the state", async () => {
    const { cloud, run } = await start();
    const { id } = cloud.createAgent({ name: "ours", model: "auto", metadata: { "pulumi.owner": "p/dev/1" } });
    cloud.createAgent({ name: "unmarked", model: "auto" });
    expect(await run({ stateIsUnread: true })).toMatchObject({
      left: [{ id, reason: expect.stringContaining("this stack's marker") }],
      counts: { written: 1 },
    });
    expect(await run()).toMatchObject({ left: [], counts: { written: 1, kept: 1 } });
  });

  it("warns of scripts and URLs that may hold a secret, without showing them", async () => {
    const { cloud, directory, run } = await start();
    const script = (name: string, setup_script: string) =>
      cloud.create("environments", { name, config: { type: "cloud", setup_script } }).id;
    const environment_id = script("a", "export NPM_TOKEN=CANARY123");
    script("b", "git clone https://me:CANARY@git.test/a");
    script("c", "psql CANARY-database");
    script("safe", 'export NPM_TOKEN="$NPM_TOKEN"; curl https://example.com/install.sh');
    cloud.create("deployments", {
      name: "d",
      agent: cloud.createAgent({ name: "safe", model: "auto" }).id,
      environment_id,
      initial_events: say("Go"),
      resources: [{ type: "git_repository", url: "https://CANARY@git.test/a.git" }],
      environment_variables: "DB=CANARY-database",
    });
    const files = { "e/SKILL.md": manifest("e"), "e/run.sh": "API_KEY=CANARY123", "e/.env": "A=CANARY" };
    cloud.create("skills", { files });

    const { warnings, lines } = await run();
    expect(warnings).toEqual(
      [
        "d.yaml: resources[0].url contains a key",
        ...["a", "b", "c"].map((stem) => `${stem}.yaml: a text or URL in config may`),
        "run.sh may hold a secret",
        ".env was not written",
      ].map((part) => expect.stringContaining(part)),
    );
    expect([...warnings, ...lines].join()).not.toContain("CANARY");
    expect(Object.keys(filesBelow(join(directory, "skills")))).toEqual(["e/SKILL.md", "e/run.sh"]);
  });

  it.each([
    "a/../../out.txt",
    "a//out.txt",
    "a/..\\out.txt",
    "a/C:out.txt",
    "a/skill.md",
    "a/SKILL.md/out.txt",
    "a/.GIT/config",
  ])("leaves a skill whose archive has the path %s", async (path) => {
    const { cloud, client, root, run } = await start();
    cloud.create("skills", { files: { "a/SKILL.md": manifest("a") } });
    const zip = zipSync({ "a/SKILL.md": Buffer.from(manifest("a")), [path]: Buffer.from("x") });
    vi.spyOn(client, "download").mockResolvedValue(Buffer.from(zip));
    expect((await run()).left).toMatchObject([{ name: "a", reason: expect.stringContaining("leaves its folder") }]);
    expect(Object.keys(filesBelow(root))).toEqual(["Pulumi.yaml"]);
  });

  it("writes nothing if a listing fails, or into a folder of agent files", async () => {
    const { cloud, directory, run } = await start();
    makeConsoleAccount(cloud);
    const agents = folderWith({ "a.yaml": "model: auto\n" });
    await expect(run({ directory: agents })).rejects.toThrow("holds agent files");
    expect(findTree(agents, "dev")).toBeUndefined();
    cloud.fault({ path: "/vaults", status: 403 });
    await expect(run()).rejects.toThrow();
    expect(existsSync(directory)).toBe(false);
  });
});

describe("import --update", () => {
  /** An imported account, as a stack has applied it. `prepare` edits the folder first. */
  async function applied(prepare = (_folder: Awaited<ReturnType<typeof start>>) => {}, vars = {}) {
    const folder = await start();
    const { cloud, directory, run, adoptions } = folder;
    const made = makeConsoleAccount(cloud);
    await run();
    prepare(folder);
    const deployed: any[] = [];
    for (const { kind, stem, argsWith } of loadTree(directory, "dev", vars)) {
      const args: any = argsWith(({ address, pin, latest }) => {
        const { id, version, latest_version } = cloud.get(adoptions()[address!].id);
        return { ...(!latest && pin?.(id, version ?? latest_version)), id };
      });
      const { fields } = await readLocalContent(kind, args, [], {});
      const spec = kind.inputs.normalize({ ...args, ...fields });
      const secret = Object.keys(vars).length > 0 ? ["auth", "environmentVariables"] : [];
      deployed.push({ name: stem, id: args.adoptId, spec, secret, ignored: [] });
    }
    const before = filesBelow(directory);
    const pull = async (more = {}) => {
      const plan = await run({ deployed, update: true, ...more });
      const after = filesBelow(directory);
      expect(JSON.stringify([plan.lines, plan.warnings, after])).not.toContain("CANARY");
      const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
      return { changed, warnings: plan.warnings.map((line) => line.replace(/^\S+: /, "")) };
    };
    return { ...folder, made, before, pull };
  }

  it("changes nothing without drift, and finds the folder from its agents", async () => {
    const { directory, edit, pull } = await applied();
    expect(await pull()).toEqual({ changed: [], warnings: [] });
    edit("memory_stores/notes.yaml", "What we learned.", "Not applied yet.");
    expect((await pull()).warnings).toEqual([expect.stringContaining("name its id: memory_stores/notes")]);
    expect([findTree(directory, "dev"), findTree(join(directory, "agents"), "dev")]).toEqual([directory, directory]);
  });

  it("pulls a deployment's edits around its references, comments and variables", async () => {
    const name = "deployments/nightly.yaml";
    const { cloud, made, read, before, pull, adoptions } = await applied(({ edit }) => {
      edit(name, "$var: deployments.nightly.resources.acme-shop.authorization_token", "$var: token # renamed");
    });
    const vault = cloud.create("vaults", { display_name: "extra" }).id;
    cloud.edit(made.nightly, {
      status: "paused",
      vault_ids: [made.vault, vault],
      resources: [
        { type: "memory_store", memory_store_id: made.store, access: "read_write" },
        { type: "file", file_id: made.file },
        { type: "github_repository", url: REPOSITORY, authorization_token: "CANARY-2" },
      ],
      environment_variables: "DB_PASSWORD=CANARY-rotated;logLevel=CANARY;NEW=CANARY-new",
    });
    expect(await pull()).toEqual({
      changed: ["_adopt.dev.yaml", name],
      warnings: [expect.stringContaining("environment_variables.NEW: its value may be a secret")],
    });
    expect(read(name)).toBe(
      `${before[name]}paused: true\n`
        .replace("read_only", "read_write")
        .replace("vaults/密钥\n", "vaults/密钥\n  - $ref: vaults/extra\n")
        .replace(".logLevel\n", ".logLevel\n  NEW:\n    $var: deployments.nightly.environment_variables.NEW\n"),
    );
    expect(adoptions()["vaults/extra"]).toMatchObject({ id: vault, external: true });
  });

  it("pulls a credential's edit but no secret, and names a supplied variable that has drifted", async () => {
    const vars = {
      "credentials.docs-example-com.auth.access_token": "CANARY-access",
      "deployments.nightly.environment_variables.DB_PASSWORD": "CANARY-database",
    };
    const { cloud, made, read, pull } = await applied(undefined, vars);
    cloud.edit(made.oauth, { auth: { type: "mcp_oauth", access_token: "CANARY-2", refresh: { scope: "read" } } });
    cloud.edit(made.nightly, { environment_variables: "DB_PASSWORD=CANARY-rotated;logLevel=CANARY" });
    expect(await pull()).toEqual({
      changed: ["credentials/docs-example-com.yaml"],
      warnings: [expect.stringContaining("environment_variables.DB_PASSWORD was not pulled: it has a variable")],
    });
    expect(read("credentials/docs-example-com.yaml")).toContain("scope: read");
  });

  it("records a pin that was moved in the adopt file", async () => {
    const { cloud, made, pull, adoptions } = await applied();
    cloud.edit(made.paused, { agent: { type: "agent", id: made.reviewer, version: 2 } });
    cloud.editAgent(made.reviewer, { skills: [{ type: "custom", skill_id: made.skill, version: made.oldSkill }] });
    cloud.edit(made.paused, { agent: { type: "agent", id: made.reviewer, version: 3 } });
    expect(await pull()).toEqual({ changed: ["_adopt.dev.yaml"], warnings: [] });
    expect(adoptions()["deployments/每周"].pins).toEqual({});
    expect(adoptions()["agents/reviewer"].pins).toEqual({ "skills/写作-风格": made.oldSkill });
    expect(adoptions()["agents/lead"].pins).toEqual({ "agents/reviewer": 1 });
  });

  it("writes a text into its $file", async () => {
    const { cloud, made, read, pull } = await applied(({ directory, edit }) => {
      edit("environments/prod.yaml", "|\n    echo one\n    echo two\n", "{ $file: setup.sh }\n");
      writeFileSync(join(directory, "environments/setup.sh"), "echo one\r\necho two\r\n");
    });
    cloud.edit(made.environment, { config: { ...made.config, setup_script: "echo three\n" } });
    expect(await pull()).toEqual({ changed: ["environments/setup.sh"], warnings: [] });
    expect(read("environments/setup.sh")).toBe("echo three\r\n");
  });

  it.each([
    ["a skill", "skills/写作-风格/setup.sh", undefined],
    ["an uploaded file", "setup.sh", ["files/setup.yaml", "path: ../setup.sh\n"]],
    ["a link", "setup.sh", ["memory_stores/b.yaml", "description: { $file: ../link.sh }\n"]],
    ["a file with a fault", "setup.sh", ["memory_stores/b.yaml", "description: { $file: ../setup.sh }\nnmae: b\n"]],
  ])("leaves a $file alone that %s has too", async (_user, script, other) => {
    const { cloud, made, directory, read, pull } = await applied(({ directory, edit }) => {
      edit("environments/prod.yaml", "|\n    echo one\n    echo two\n", `{ $file: ../${script} }\n`);
      writeFileSync(join(directory, script), "echo one\necho two\n");
      symlinkSync(script, join(directory, "link.sh"));
    });
    mkdirSync(join(directory, "files"));
    if (other) writeFileSync(join(directory, other[0]), other[1]);
    cloud.edit(made.environment, { config: { ...made.config, setup_script: "echo three\n" } });
    await pull({ ids: [made.environment] });
    expect(read(script)).toBe("echo one\necho two\n");
    expect(read("environments/prod.yaml")).toContain("echo three");
  });

  describe("of a skill", () => {
    const folder = "skills/写作-风格";
    const third = { "style/SKILL.md": `${manifest("style")}Three.\n`, "style/assets/logo.png": LOGO, "style/b/c": "c" };

    it("takes a new version's files", async () => {
      const { cloud, made, read, pull } = await applied();
      cloud.addSkillVersion(made.skill, third);
      const changed = ["SKILL.md", "assets/windows.txt", "b/c"].map((name) => `${folder}/${name}`);
      expect(await pull()).toEqual({ changed, warnings: [] });
      expect(read(`${folder}/SKILL.md`)).toContain("Three.");
      expect(await pull()).toEqual({ changed, warnings: [] });
    });

    it("keeps an edit that is not applied yet", async () => {
      const { cloud, made, read, edit, pull } = await applied();
      edit(`${folder}/SKILL.md`, "Two.", "Mine.");
      cloud.addSkillVersion(made.skill, third);
      expect((await pull()).warnings).toEqual([
        expect.stringContaining("the folder has a change that the skill lacks"),
      ]);
      expect(read(`${folder}/SKILL.md`)).toContain("Mine.");
    });

    it.each(["is deployed", "is not deployed yet"])(
      "replaces an edit to a skill that %s only if it is named",
      async (state) => {
        const { made, edit, pull } = await applied();
        const stack = state === "is deployed" ? {} : { deployed: [] };
        edit(`${folder}/SKILL.md`, "Two.", "Mine.");
        expect((await pull(stack)).warnings).toEqual([expect.stringContaining("so they were kept")]);
        const { warnings } = await pull({ ...stack, ids: [made.skill] });
        expect(warnings).toContainEqual(expect.stringMatching(/^SKILL.md: .* in place of any edit/));
      },
    );

    it("writes nothing through a link", async () => {
      const outside = folderWith();
      const { cloud, made, pull } = await applied(({ directory }) => {
        writeFileSync(join(directory, folder, ".skillignore"), "b\n");
        symlinkSync(outside, join(directory, folder, "b"));
      });
      cloud.addSkillVersion(made.skill, third);
      expect(await pull()).toEqual({ changed: [], warnings: [expect.stringContaining("b/c would replace a link")] });
      expect(filesBelow(outside)).toEqual({});
    });
  });

  it("says which objects are gone", async () => {
    const { cloud, made, pull } = await applied();
    cloud.archive(made.bearer);
    expect((await pull()).warnings).toEqual([expect.stringContaining(`its credential ${made.bearer} was archived`)]);
  });
});
