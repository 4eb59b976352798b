import { join } from "node:path";
import { expect, it } from "vitest";
import { Account } from "../../provider/account/account";
import { readOtherStacks, unclaimedWarnings } from "../../provider/files/load/other-stacks";
import { clientFor, startCloud } from "../api/support";
import { folderOf } from "../kinds/support";

it("warns only of imported objects that are live, unmarked and in this account", async () => {
  const cloud = await startCloud();
  const agent = (name, metadata = {}) => cloud.createAgent({ name, model: "ultimate", metadata }).id;
  const folder = folderOf({
    "_adopt.dev.yaml": JSON.stringify({
      "agents/free": agent("free"),
      "agents/claimed": agent("claimed", { "pulumi.owner": "shop/dev/1" }),
      "agents/archived": cloud.archive(agent("archived")).id,
      "vaults/keys": cloud.create("vaults", { display_name: "keys" }).id,
      "credentials/key": "vcred_1",
    }),
    "agents/_adopt.old.yaml": `older: ${agent("older")}`,
    "_adopt.prod.yaml": `agents/own: ${agent("own")}`,
    "_adopt.faulty.yaml": "[",
  });
  const warningsIn = (env) => unclaimedWarnings(new Account(clientFor(env)), readOtherStacks(folder, "prod"));

  const [tree, subfolder, ...rest] = await warningsIn(cloud.env);
  expect(tree).toContain(
    "a second copy of 2 objects in this account, imported for another stack: agents/free, vaults/keys.",
  );
  expect(tree).toContain(`rename ${join(folder, "_adopt.dev.yaml")} to ${join(folder, "_adopt.prod.yaml")}`);
  expect([subfolder, rest]).toEqual([expect.stringContaining("agents/older."), []]);

  cloud.addAccount("pt-other");
  expect(await warningsIn({ ...cloud.env, QODER_ACCESS_TOKEN: "pt-other" })).toEqual([]);
});
