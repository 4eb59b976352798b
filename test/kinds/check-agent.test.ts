import { createRequire } from "node:module";
import { expect, it } from "vitest";
import { run } from "../support/process";
import { startSubject } from "./support";

// The built package is used, because the function loads its schemas with `require`.
const load = createRequire(__filename);
const [qoder, pulumi] = [load("pulumi-qoder"), load("@pulumi/pulumi")];

const args = {
  model: "auto",
  mcpServers: [{ name: "git", url: "https://example.com/mcp" }],
  tools: [
    qoder.tools.builtIn({ allow: ["Read"], ask: ["Bash"] }),
    qoder.tools.mcp("git", { others: "deny", allow: ["get_issue"] }),
  ],
};
const capabilities = { Read: "allow", Bash: "ask", "mcp:git/get_issue": "allow" };

it("returns the capabilities that the provider gives the same agent", async () => {
  const { subject } = await startSubject("Agent");
  expect(qoder.checkAgent(args)).toEqual(capabilities);
  expect((await subject.up(args)).capabilities).toEqual(capabilities);
});

it("throws the faults of the preview, all at once", async () => {
  const { subject } = await startSubject("Agent");
  const faulty = { ...args, instructions: "Go.", tools: [{ type: "agent_toolset_20260401", enabledTools: ["Bsah"] }] };
  const { faults } = await subject.preview(faulty);
  expect(faults.length).toBeGreaterThan(1);
  expect(() => qoder.checkAgent(faulty)).toThrow(faults.join("\n"));
  expect(() => qoder.checkAgent(undefined)).toThrow(/^model /);
  expect(() => qoder.checkAgent({ ...args, id: "agent_1" })).toThrow("use adoptId");
});

it("accepts the keys of a pasted reply while they are harmless to ignore", () => {
  const pasted = { ...args, type: "agent", archived: false, archivedAt: null, defaultEnvironment: "" };
  expect(qoder.checkAgent(pasted)).toEqual(capabilities);
  expect(() => qoder.checkAgent({ ...pasted, archived: true })).toThrow("archived is not a known key");
});

it("skips an output, unless the capabilities depend on it", () => {
  const mcpServers = [{ name: "git", url: pulumi.secret("https://example.com/mcp") }];
  expect(qoder.checkAgent({ ...args, mcpServers, system: Promise.resolve("Go.") })).toEqual(capabilities);
  expect(() => qoder.checkAgent({ ...args, tools: pulumi.output(args.tools) })).toThrow("Give plain values in tools");
});

it("accepts a newer built-in only if it is told of it", () => {
  const newer = { model: "auto", tools: [{ type: "agent_toolset_20260401", enabledTools: ["Teleport"] }] };
  expect(() => qoder.checkAgent(newer)).toThrow("tools[0].enabledTools[0]");
  expect(qoder.checkAgent(newer, { extraBuiltInTools: ["Teleport"] })).toEqual({ Teleport: "allow" });
});

it("loads zod only when it is called", async () => {
  const script = `const qoder = require("pulumi-qoder");
    const hasZod = () => Object.keys(require.cache).some((path) => /node_modules.zod/.test(path));
    console.log(JSON.stringify([hasZod(), qoder.checkAgent({ model: "auto" }), hasZod()]));`;
  const { stdout } = await run(process.execPath, ["-e", script], { cwd: __dirname, env: process.env });
  expect(JSON.parse(stdout)).toEqual([false, {}, true]);
});
