import { tmpdir } from "node:os";
import { Command } from "commander";
import { afterEach, expect, it, vi } from "vitest";
import { register } from "../../provider/cli/subcommands/history";
import type { Emulator } from "../../provider/emulator";
import { coordinating, makeShop } from "../access/shop";
import { useCloud, wireTools } from "../support/cloud";

let cloud: Emulator;
useCloud((started) => (cloud = started));
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

/** Runs the command in this process, and gives what it printed to stdout. */
async function history(...args: string[]) {
  for (const [name, value] of Object.entries<string>(cloud.env)) vi.stubEnv(name, value);
  const program = new Command().exitOverride().configureOutput({ writeErr: () => undefined });
  register(program);
  let output = "";
  const write = vi.spyOn(process.stdout, "write").mockImplementation((text) => Boolean((output += String(text))));
  await program
    .parseAsync(["history", "--cwd", tmpdir(), ...args], { from: "user" })
    .finally(() => write.mockRestore());
  return output;
}

it("finds an agent by name, and tells what it gained and lost through a pin", async () => {
  const { lead, researcher } = makeShop(cloud);
  cloud.editAgent(researcher, { tools: wireTools("Write") });
  cloud.editAgent(lead, { multiagent: coordinating(researcher, 3) });

  const output = await history("lead");
  const [second, first] = output.split("\n");
  expect(first).toContain("gained Bash, Read (run unasked) through version 1 of researcher");
  expect(second).toContain("lost Bash, Read through version 3 of researcher");
  expect(second).toContain("gained Write (runs unasked) through version 3 of researcher");
  expect(await history(lead)).toBe(output);

  cloud.delete(researcher);
  expect(await history("lead")).toContain(`pinned version 3 of ${researcher}, which no longer exists`);
});

it("lists all that changed since a date, as text and as JSON", async () => {
  const { lead, researcher } = makeShop(cloud);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2090-06-01T12:00:00Z") });
  cloud.editAgent(lead, { tools: wireTools("Grep", "Read"), multiagent: coordinating(researcher, "latest") });

  expect((await history("--all")).match(/^\w+(?= \(agent_)/gm)).toEqual(["careful", "lead", "researcher"]);
  expect(await history("--all", "--since", "2090-06-01")).toMatch(/^lead \(agent_\w+\)\n2 .* gained Grep .*\n$/);
  expect(JSON.parse(await history("--all", "--since", "2090-06-01T11:00Z", "--format", "json"))).toMatchObject({
    format: 1,
    agents: [
      {
        id: lead,
        versions: [
          {
            version: 2,
            managedBy: "shop/prod",
            capabilities: [{ name: "Grep", from: "off", to: "allow" }],
            pins: [
              { agent: researcher, version: "latest", capabilities: [{ name: "Bash", from: "allow", to: "off" }] },
            ],
          },
        ],
      },
    ],
  });
});

it("refuses an ambiguous name with the ids, and does not repeat a name that it cannot find", async () => {
  const [first, second] = [1, 2].map(() => cloud.createAgent({ name: "twin", model: "auto" }).id);
  await expect(history("twin")).rejects.toThrow(new RegExp(`2 agents have that name: ${second}.*${first}`));
  cloud.archive(first);
  expect(await history("twin")).toMatch(/^1 .* created\n$/);
  await expect(history("pt-secret")).rejects.toThrow(
    /^No agent has that name or id\. Check its spelling, the credential/,
  );
});

it.for([
  [[], "Give either"],
  [["lead", "--all"], "Give either"],
  [["--all", "--since", "2026-02-30"], "must be a date"],
  [["--all", "--since", "11/01/2026"], "must be a date"],
  [["--all", "--since", "2026-11-01T09:00"], "with its zone"],
] as const)("refuses %j with no request", async ([args, message]) => {
  await expect(history(...args)).rejects.toThrow(message);
  expect(cloud.requests).toEqual([]);
});
