import { expect, it } from "vitest";
import { startStack } from "../support/stack";

const program = (round: number, description = `"plain-for-now"`) => `
  const secret = (what) => pulumi.secret(what + ' "canary" ' + ${round});
  exports.id = new qoder.Agent("reviewer", {
    model: "auto",
    description: ${description},
    system: secret("prompt"),
    metadata: { open: "yes", key: secret("label") },
    mcpServers: [{ name: "crm", url: pulumi.interpolate\`https://crm.example.com/?key=\${pulumi.secret("canary-url-${round}")}\` }],
    tools: [qoder.tools.custom({ name: "find", description: secret("tool"), inputSchema: { type: "object" } })],
  }).id;`;

it("shows no secret in any output or state, through a create, a conflict, a refresh and a failing update", async () => {
  const token = "pt-canary-token";
  await using stack = await startStack({ env: { QODER_ACCESS_TOKEN: token } });
  const { cloud } = stack;
  const seen: string[] = [];
  async function watch(...args: string[]) {
    const result = await stack.pulumi([...args, "--yes", "--diff"]);
    seen.push(result.output, JSON.stringify(await stack.state()));
    return result;
  }

  stack.program(program(1));
  expect((await watch("up")).output).toContain("reviewer: gains custom:find, mcp:crm/*");
  const { id } = await stack.outputs();
  expect(cloud.agent(id).system).toBe('prompt "canary" 1');

  stack.program(program(2));
  const theirUrl = [{ name: "crm", type: "url", url: "https://crm.example.com/?key=canary-theirs" }];
  cloud.beforeNextWrite(() => cloud.editAgent(id, { system: "their canary", mcp_servers: theirUrl }));
  expect((await watch("up")).output).toContain("system has one secret value in Qoder and another in the program");
  expect((await watch("up", "--refresh")).code).toBe(0);

  cloud.editAgent(id, { system: "another canary", metadata: { key: "a canary too" } });
  expect((await watch("refresh")).output).toContain("changed system, metadata.key");

  stack.program(program(3));
  const echo = ({ body, headers }) => {
    const message = `bad request ${JSON.stringify(body)} ${encodeURIComponent(body.system)} ${headers.authorization}`;
    return { type: "error", error: { type: "invalid_request_error", message } };
  };
  cloud.fault({ method: "POST", status: 400, body: echo });
  expect((await watch("up")).output).toMatch(/bad request .*\[redacted\]/);

  await stack.up(undefined, { settles: false });
  expect(JSON.stringify(await stack.state())).toContain("plain-for-now");
  cloud.clearRequests();
  await stack.up(program(3, `pulumi.secret("plain-for-now")`));
  expect(cloud.requests).toEqual([]);
  const exported = await stack.exported();
  expect(exported).not.toContain("plain-for-now");
  expect([...seen, exported].join("\n").match(/.*canary.*/g)).toBeNull();
});
