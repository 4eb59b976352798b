import { expect, it } from "vitest";
import { openGuide } from "../support/guide";
import { named } from "../support/pipeline";

it("declares in files, with variables from the config", async () => {
  await using guide = await openGuide("docs/guides/declare-in-files.md");
  const { stack } = guide;
  await guide.followUntil("+system:");
  const agent = named(stack, "refunds");
  expect(agent).toMatchObject({
    model: "lite",
    system: "Never promise a date.\n\nYou handle refunds.",
    mcp_servers: [{ url: "https://crm.example.com/mcp" }],
  });
  expect(stack.cloud.toolAccess(agent.id, "Bash")).toBe("asks");

  // A new value for a secret that the field has already is a rotation, and names no variable.
  await stack.pulumi(["config", "set", "--secret", "crmUrl", "https://crm.example.com/other"]);
  const rotated = await stack.cli(["plan"]);
  expect(rotated.code).toBe(2);
  expect(rotated.output).not.toContain("secret variable");
  await stack.pulumi(["config", "set", "--secret", "crmUrl", "https://crm.example.com/mcp"]);

  await guide.follow();
  const gated = await stack.cli(["apply", "--yes", "--fail-on", "widening"]);
  expect(gated.code).toBe(3);
  expect(gated.output).toContain("stacks.dev grants more than the shared file");
  const exported = await stack.pulumi(["stack", "export"]);
  expect([...guide.outputs, rotated.output, gated.output, exported.output].join()).not.toContain("crm.example.com/");
});
