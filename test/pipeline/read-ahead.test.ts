// The command reads a plan's objects for the provider. Whatever goes wrong with that, the plan is the same.
import { type AddressInfo, connect, Server } from "node:net";
import { text } from "node:stream/consumers";
import { expect, it, vi } from "vitest";
import { exchange, openChannel } from "../../provider/records/channel";
import { startCloud } from "../api/support";
import { useCloud } from "../support/cloud";
import { idOf, type Program, secret } from "../support/lifecycle";
import { toolset } from "../support/pipeline";
import { agent, deploy } from "./support";

let cloud;
useCloud((started) => (cloud = started));

const fleet: Program = Object.fromEntries(Array.from({ length: 8 }, (_, i) => [`a${i}`, agent(["Read"])]));

async function driftedFleet() {
  const stack = await deploy(cloud, fleet);
  cloud.editAgent(stack.id("a7"), { description: "Edited." });
  return stack;
}

const DRIFT = { changes: [{ name: "a7", reverts: { paths: ["description"] } }], unchanged: 7 };
const tokens = () => cloud.requests.map(({ headers }) => headers.authorization.replace("Bearer ", ""));

it("plans from one listing, and finds an edit in it", async () => {
  const stack = await driftedFleet();
  expect(await stack.plan()).toMatchObject(DRIFT);
  expect(cloud.requests.map(({ path }) => path)).toEqual(["/agents"]);
});

it("leaves the reads to the provider if the command has no credential, or its listing fails", async () => {
  const stack = await driftedFleet();
  cloud.fault({ path: "/agents", status: 403 });
  expect(await stack.plan()).toMatchObject(DRIFT);
  stack.commandEnv = { QODER_ACCESS_TOKEN: undefined };
  expect(await stack.plan()).toMatchObject(DRIFT);
});

it("does not go on reading in another account, and takes nothing from it", async () => {
  const stack = await driftedFleet();
  cloud.addAccount("pt-other");
  stack.commandEnv = { QODER_ACCESS_TOKEN: "pt-other" };
  expect(await stack.plan()).toMatchObject(DRIFT);
  const asked = cloud.requests.filter((_, i) => tokens()[i] === "pt-other").map(({ path }) => path);
  expect([...new Set(asked.filter((path) => path.startsWith("/agents/")))]).toEqual([`/agents/${stack.id("a0")}`]);
});

it("sends nothing to another address than the stack's", async () => {
  const [stack, elsewhere] = [await driftedFleet(), await startCloud()];
  stack.commandEnv = { QODER_BASE_URL: elsewhere.baseUrl };
  expect(await stack.plan()).toMatchObject(DRIFT);
  expect(elsewhere.requests).toEqual([]);
});

it("takes no object that was read with other settings than the provider's", async () => {
  const stack = await driftedFleet();
  stack.commandConfig = { "qoder:betaHeaders": { value: '["newer"]' } };
  const narrowed = cloud.agents().map((live) => ({ ...live, tools: toolset("Grep") }));
  cloud.fault({ path: "/agents", body: { data: narrowed, has_more: false } });
  expect(await stack.plan()).toMatchObject(DRIFT);
});

it("plans a credential whose vault's id is secret", async () => {
  const auth = { type: "environment_variable", secretName: "KEY", secretValue: "v4lue" };
  const stack = await deploy(cloud, {
    vault: { type: "Vault", args: {} },
    key: { type: "Credential", args: { vaultId: secret(idOf("vault")), auth } },
  });
  expect(await stack.plan()).toMatchObject({ changes: [], unchanged: 2 });
  expect(cloud.requests.map(({ status }) => status)).toEqual([200, 200]);
});

it("hands the objects over encrypted, and lets the provider go on if the command cannot give them", async () => {
  const reads = [{ account: "a", betaHeaders: [], objects: [{ id: "agent_1", spec: { system: "s3cret" } }] }] as any;
  using listen = vi.spyOn(Server.prototype, "listen");
  const run = async (variables) => {
    expect(await openChannel(variables)!.receiveObjects!()).toEqual(reads);
    const { port, address } = (listen.mock.contexts[0] as Server).address() as AddressInfo;
    expect(address).toBe("127.0.0.1");
    const sent = await text(connect(port, address));
    expect(sent).not.toBe("");
    expect(sent + Buffer.from(sent, "base64").toString()).not.toContain("s3cret");
  };
  await exchange({ mode: "plan" }, run, async () => reads);

  const fails = (variables) => expect(openChannel(variables)!.receiveObjects!()).rejects.toThrow();
  await exchange({ mode: "plan" }, fails, () => Promise.reject(new Error("Gone.")));
});
