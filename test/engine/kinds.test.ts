import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { REPOSITORY, type Row, say, type Step, table } from "../kinds/table";
import { type Stack, startStack } from "../support/stack";
import { runVendorScript } from "../vendor-sdk/run";

const REVERT = { QODER_ON_DRIFT: "revert" };

// One stack holds every kind and goes through the phases in order: each call of the CLI costs seconds.
describe("every kind", () => {
  let stack: Stack;
  let ids: Record<string, string>;
  const declared = new Map<Row, Step>();
  const printed: string[] = [];
  let runSoFar = async () => {};

  beforeAll(async () => {
    stack = await startStack();
  });
  afterAll(() => stack[Symbol.asyncDispose]());

  /** A test that starts where the one before it ended. If it is run alone, it first runs those before it. */
  function itThen(title: string, body: () => Promise<void>) {
    const earlier = runSoFar;
    let done: Promise<void>;
    async function run() {
      await earlier();
      await body();
      expect(printed.splice(0).join("\n") + JSON.stringify(await stack.state())).not.toContain("canary");
      stack.cloud.clearRequests();
    }
    it(title, (runSoFar = () => (done ??= run())));
  }

  /** Declares each row's step for a phase, or else its last one. */
  function declare(phase: "create" | "update" | "replace", { more = "", adopt = {} } = {}) {
    const resources = table.map((row) => {
      const { args, files = {} } = declared.set(row, row[phase] ?? declared.get(row)!).get(row)!;
      for (const [path, content] of Object.entries(files)) stack.write(path, content);
      const source = JSON.stringify({ ...args, adoptId: adopt[row.name] }).replace(/"@([\w.]+)"/g, "$1");
      return `const ${row.name} = new qoder.${row.type}("${row.name}", ${source}); exports.ids.${row.name} = ${row.name}.id;`;
    });
    const agent = 'const agent = new qoder.Agent("agent", { model: "auto" }); exports.ids = { agent: agent.id };';
    stack.program([agent, ...resources, more].join("\n"));
  }

  async function up(args: string[] = [], env = {}) {
    const result = await stack.up(undefined, { args: ["--diff", ...args], env });
    printed.push(result.output);
    ids = result.outputs.ids;
    for (const row of table) {
      expect(stack.cloud.reveal(ids[row.name]), row.type).toMatchObject(declared.get(row)!.holds);
      expect(
        stack.cloud.list(row.collection).map(({ id }) => id),
        row.type,
      ).toEqual([ids[row.name]]);
    }
    return result;
  }

  async function preview(args: string[] = []) {
    const result = await stack.preview(undefined, { args: ["--diff", ...args] });
    printed.push(result.output);
    return result;
  }

  function endElsewhere() {
    for (const { name, type } of table) {
      // The vault has taken its credential with it.
      if (type === "Credential") continue;
      if (["Skill", "File", "Vault", "Memory"].includes(type)) stack.cloud.delete(ids[name]);
      else stack.cloud.archive(ids[name]);
    }
  }

  const having = (key: keyof Row) => table.filter((row) => row[key]);
  const renewedSince = (before: typeof ids) => table.filter(({ name }) => ids[name] !== before[name]);

  itThen("is previewed without a request, created, and settles", async () => {
    declare("create");
    const { changes, output } = await preview();
    expect(changes).toEqual({ create: table.length + 1 });
    expect(output).toMatch(/nightly: .*gains agent .*gains vault .*gains a repository on github\.com/);
    expect(stack.cloud.requests).toEqual([]);
    await up();
  });

  itThen("is read back by the vendor's client", async () => {
    const account = await runVendorScript("read_account", stack.cloud);
    for (const { collection, name } of table) expect(account[collection]).toMatchObject([{ id: ids[name] }]);
    expect(account.skill_versions).toMatchObject([{ skill_id: ids.review, name: "review" }]);
  });

  itThen("has no diff after a refresh, whatever the service moved", async () => {
    for (const { name, moves } of having("moves")) stack.cloud.edit(ids[name], moves!);
    expect((await stack.refresh()).output).not.toContain("outside Pulumi");
    expect((await preview()).changes).toEqual({});
  });

  itThen("is updated in place, and read by .get", async () => {
    const before = ids;
    const gets = table.map(({ type, name, reads: [output] }) => {
      const where = { Credential: ", { vaultId: vault.id }", Memory: ", { memoryStoreId: notes.id }" }[type] ?? "";
      return `exports.${name} = qoder.${type}.get("read-${name}", ${name}.id${where}).${output};`;
    });
    declare("update", { more: gets.join("\n") });
    const { output, outputs } = await up();

    expect(ids).toEqual(before);
    expect(output).toContain("sandbox: gains network access to github.com");
    expect(output).toContain(`nightly: gains write access to memory store ${ids.notes}`);
    for (const { name, reads } of table) expect(outputs[name], name).toEqual(reads[1]);
  });

  itThen("shows drift on refresh, which up repairs", async () => {
    for (const { name, drift } of having("drift")) drift![0](stack.cloud, ids[name]);
    const { output } = await stack.refresh({ args: ["--diff"] });
    printed.push(output);
    for (const { name, drift } of having("drift")) {
      expect(output).toContain(`${name} was changed outside Pulumi: ${drift![1]}`);
    }
    declare("update");
    await up([], REVERT);
  });

  itThen("is replaced where Qoder cannot update it, a vault only on request", async () => {
    const before = ids;
    declare("replace");
    const refused = await preview();
    expect(refused.code).not.toBe(0);
    expect(refused.output).toMatch(/vault would be replaced, which loses its credentials.*--replace/);

    const { output } = await up(["--replace", "urn:pulumi:dev::test::pulumi-nodejs:dynamic/qoder:Vault::vault"]);
    expect(output).toContain(`vault: archived ${before.vault}, with its credentials`);
    expect(renewedSince(before)).toEqual(having("replace"));
    expect(stack.cloud.get(ids.nightly)).toMatchObject({ environment_id: ids.sandbox, vault_ids: [ids.vault] });
  });

  itThen("is made again once it has disappeared, and only once though the reply is lost", async () => {
    const before = ids;
    endElsewhere();
    for (const { collection } of table) {
      stack.cloud.fault({ method: "POST", path: new RegExp(`/${collection}$`), drop: true, afterHandling: true });
    }
    const { output } = await up(["--refresh"], REVERT);
    expect(output).toContain("github was deleted outside Pulumi");
    expect(renewedSince(before)).toEqual(table);
    expect(stack.cloud.writes.filter(({ status }) => status === 0)).toHaveLength(table.length);
  });

  itThen("is adopted, with no write but for the secrets that cannot be read", async () => {
    endElsewhere();
    const adopt = { ...ids };
    for (const row of table) adopt[row.name] = stack.cloud.create(row.collection, row.twin(adopt)).id;
    declare("create", { adopt });
    await up(["--refresh"], REVERT);
    expect(ids).toEqual(adopt);
    expect(stack.cloud.writes.map(({ path }) => path.split("/").at(-1)).sort()).toEqual([ids.nightly, ids.github]);
  });

  itThen("is destroyed, and the preview says what that loses", async () => {
    const { output } = await stack.destroy({ args: ["--skip-preview=false", "--diff"] });
    printed.push(output);
    expect(output).toMatch(/deletingLoses *: "its memories"/);
    expect(output).toMatch(/deletingLoses *: "its credentials"/);
    for (const { collection } of table) expect(stack.cloud.list(collection), collection).toEqual([]);
  });
});

it("keeps secret a plain token that comes inside an output or a promise", async () => {
  await using stack = await startStack();
  stack.program(`
    const vault = new qoder.Vault("vault");
    const auth = vault.id.apply(() => ({ type: "environment_variable", secretName: "A", secretValue: "one-canary" }));
    new qoder.Credential("key", { vaultId: vault.id, auth });
    const repository = (url) => ({ type: "git_repository", url, password: "two-canary" });
    const common = {
      agent: new qoder.Agent("agent", { model: "auto" }),
      environmentId: new qoder.Environment("sandbox").id,
      initialEvents: ${JSON.stringify(say("Go"))},
    };
    new qoder.Deployment("list", { ...common, resources: vault.id.apply(() => [repository("${REPOSITORY}")]) });
    new qoder.Deployment("entry", { ...common, resources: [Promise.resolve(repository("${REPOSITORY}"))] });`);

  const { output } = await stack.up(undefined, { args: ["--diff", "--skip-preview=false"], settles: false });

  expect(output + JSON.stringify(await stack.state())).not.toContain("canary");
  const mounted = stack.cloud.list("deployments").map(({ id }) => stack.cloud.reveal(id).resources);
  expect(mounted).toMatchObject([[{ password: "two-canary" }], [{ password: "two-canary" }]]);
});
