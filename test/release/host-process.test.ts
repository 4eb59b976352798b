import { expect, it } from "vitest";
import { serve, startCloud } from "../api/support";
import { start } from "../support/process";
import { startStack } from "../support/stack";

const SIGNATURE = "4dabf18193072939515e22adb298388d";
const KEYS = ["toString", "constructor", "hasOwnProperty", "valueOf", "toJSON", "then", "__defaults"];
const keyed = (keys: string[], value: unknown) => Object.fromEntries(keys.map((key) => [key, value]));

/** A proxy on loopback that opens no tunnel, as a real one could not reach this machine's loopback. */
async function startProxy() {
  const { server, origin } = await serve((_, response) => response.writeHead(502).end());
  const tunnels: string[] = [];
  server.on("connect", (request, socket) => {
    tunnels.push(request.url!);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  return { tunnels, env: { https_proxy: origin, no_proxy: "", NO_PROXY: "" } };
}

it("deploys keys that JavaScript treats specially, behind a proxy named in lower case", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const { env, tunnels } = await startProxy();
  const metadata = keyed(KEYS, "x");
  const inputSchema = { type: "object", properties: keyed(KEYS, { type: "string" }) };
  const program = (more: string) => `
    const agent = new qoder.Agent("odd", {
      model: "auto",
      metadata: ${JSON.stringify(metadata)},
      mcpServers: [{ name: "constructor", url: "https://mcp.example.com" }],
      tools: [
        qoder.tools.custom({ name: "toString", description: "Odd.", inputSchema: ${JSON.stringify(inputSchema)} }),
        qoder.tools.mcp("constructor", { others: "deny", allow: ["__proto__", "toString"] }),
      ],
    });
    exports.metadata = agent.metadata;
    ${more}`;
  stack.program(program(""));

  // The limit that docs/guides/configure.md states for plain `pulumi`.
  expect((await stack.preview(undefined, { env })).code).not.toBe(0);
  expect(tunnels.splice(0)[0]).toMatch(/^127\.0\.0\.1:/);

  const applied = await stack.cli(["apply", "--yes"], { env });
  expect(applied.code, applied.output).toBe(0);
  expect(tunnels).toEqual([]);
  const [{ id, tools, metadata: stored }] = cloud.agents() as any[];
  expect(Object.entries(stored)).toEqual(expect.arrayContaining(Object.entries(metadata)));
  const custom = tools.find(({ type }) => type === "custom");
  expect(Object.keys(custom.input_schema.properties).sort()).toEqual(KEYS.toSorted());
  const clean = await stack.cli(["drift"], { env });
  expect(clean.code, clean.output).toBe(0);

  const properties = { ...keyed(["__proto__", SIGNATURE], { type: "string" }), __pulumiOutput: true };
  const edited = tools.map((tool) =>
    tool === custom ? { ...tool, input_schema: { type: "object", properties } } : tool,
  );
  cloud.editAgent(id, { tools: edited, metadata: { [SIGNATURE]: "x" } });
  const reverted = await stack.up(program(`exports.found = qoder.getAgentOutput({ id: "${id}" }).metadata;`), {
    args: ["--refresh"],
    env: { ...env, no_proxy: "127.0.0.1,localhost" },
    settles: false,
  });
  expect(reverted.outputs.found[`${SIGNATURE} (escaped)`]).toBe("x");
  expect(Object.keys(reverted.outputs.metadata).sort()).toEqual(KEYS.toSorted());
  expect(JSON.stringify(cloud.agent(id).tools)).not.toContain("__pulumiOutput");
});

it("keeps an inline program's lookups and writes in one account", async () => {
  await using stack = await startStack();
  const [tenant, operator] = [stack.cloud, await startCloud()];
  tenant.createAgent({ name: "base", model: "auto", system: "the tenant's prompt" });
  operator.createAgent({ name: "base", model: "auto", system: "the operator's prompt" });
  const { env, tunnels } = await startProxy();
  const script = stack.write(
    "inline.js",
    `const { LocalWorkspace } = require("@pulumi/pulumi/automation");
    const qoder = require("pulumi-qoder");
    const { apply } = require("pulumi-qoder/automation");
    const envVars = ${JSON.stringify(tenant.env)};
    const program = async () => {
      const system = require("@pulumi/pulumi").output("base").apply((name) => qoder.getAgent({ name })).system;
      new qoder.Agent("copy", { model: "auto", system });
    };
    (async () => {
      const stack = await LocalWorkspace.selectStack(
        { projectName: "test", stackName: "dev", program },
        { workDir: process.cwd(), envVars },
      );
      await apply(stack).catch((error) => console.log("refused:", error.message));
      const late = async () => {
        new qoder.Agent("first", { model: "auto" }).urn.apply(() => qoder.getModels());
      };
      console.log((await stack.preview({ program: late })).stdout);
      await stack.setAllConfig({
        "qoder:token": { value: envVars.QODER_ACCESS_TOKEN, secret: true },
        "qoder:baseUrl": { value: envVars.QODER_BASE_URL },
      });
      await stack.up();
    })();`,
  );

  const result = await start(process.execPath, [script], {
    cwd: stack.dir,
    env: { ...stack.env, ...operator.env, ...env },
  }).done;

  expect(result.code, result.output).toBe(0);
  expect(result.stdout).toMatch(/refused: .*copy: The program's data sources use another.*stack config/s);
  expect(result.stdout).toMatch(/warning: A data source read QODER_ACCESS_TOKEN from this process.*stack config/);
  expect(tenant.agents().map(({ system }) => system)).toEqual(Array(2).fill("the tenant's prompt"));
  expect(operator.agents()).toHaveLength(1);
  expect(tunnels).toEqual([]);
});
