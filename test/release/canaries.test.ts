import { expect, it } from "vitest";
import { canaries, harmlessTexts, randomText } from "../support/canaries";
import { startStack } from "../support/stack";
import { agentFields, typeEverywhere } from "../support/typed-canaries";

const [CONFIG_SECRET, STATE_SECRET] = ["config", "state"].map((seed) => `${seed} ${randomText(seed, 12)} & <words>`);

it("prints no token, credential or secret of the stack that was typed in the console or is on a gateway's page", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const own = [cloud.token, CONFIG_SECRET, STATE_SECRET].map((text) => ({ form: text, text, secret: text }));
  const typed = [...canaries, ...own];
  await stack.pulumi(["config", "set", "--secret", "password", CONFIG_SECRET]);
  await stack.up(
    `const vault = new qoder.Vault("keys", {});
    const auth = { type: "environment_variable", secretName: "DB_PASSWORD", secretValue: ${JSON.stringify(STATE_SECRET)} };
    new qoder.Credential("db", { vaultId: vault.id, auth });
    for (let i = 0; i <= ${typed.length}; i++) new qoder.Agent("managed" + i, { model: "auto", system: "Ours." });`,
    { settles: false },
  );
  const managed = (index: number) => cloud.agents().find(({ name }) => name === `managed${index}`)!;
  for (const [index, { text }] of typed.entries()) {
    const { id, metadata } = managed(index);
    cloud.editAgent(id, { ...agentFields(text), metadata: { ...metadata, note: text } });
    typeEverywhere(cloud, text, index);
  }
  cloud.editAgent(managed(typed.length).id, { system: harmlessTexts.join("\n") });

  /** Runs a command, and gives its output once it has been searched. */
  const searched = async (running: Promise<{ output: string }>) => {
    const { output } = await running;
    const lines = output.toLowerCase().split("\n");
    const leaks = typed.flatMap(
      ({ secret }) => lines.find((it) => it.includes(secret.toLowerCase().slice(0, 14))) ?? [],
    );
    expect.soft(leaks).toEqual([]);
    return output;
  };
  const cli = (command: string) => searched(stack.cli(command.split(" ")));

  const drift = await cli("drift --account --format json");
  expect(drift).toContain("+Use [secret] here.");
  const { texts } = JSON.parse(drift).changes.find(({ name }) => name === `managed${typed.length}`);
  expect(
    texts[0].diff
      .filter((line) => line.startsWith("+"))
      .map((line) => line.slice(1))
      .join("\n"),
  ).toBe(harmlessTexts.join("\n"));
  for (const command of [
    "audit --format json",
    "audit --format markdown",
    "history --all --format json",
    "plan --format json",
    "revoke Bash --all --format json",
    "revoke Bash --all --yes",
  ]) {
    expect.soft(await cli(command), command).toContain("[secret]");
  }
  expect(await cli("import --account --out qoder")).toContain("so it is a $var");
  expect(await cli("doctor")).toContain("0 failed");

  const page = `<html>${typed.map(({ text }) => text.replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`)).join("<br>")}`;
  cloud.fault({ status: 403, body: page, times: Infinity });
  for (const command of ["audit", "doctor", "history --all", "drift", "plan"])
    expect(await cli(command)).toContain("403");
  expect(await searched(stack.pulumi(["refresh", "--yes", "--skip-preview"]))).toContain("403");
});
