import { expect, it } from "vitest";
import { apply, audit } from "../../provider/automation";
import { openGuide } from "../support/guide";
import { said } from "../support/pipeline";

it("enforces one rules file in the commands, the Automation API and plain pulumi", async () => {
  await using guide = await openGuide("docs/guides/enforce-rules.md", { replace: { "2027-03-31": "2999-03-31" } });
  const { stack } = guide;
  await guide.followUntil("expires:");
  expect(await stack.preview()).toMatchObject(said(1, "release: It breaks no-unattended-shell (qoder.rules.yaml:3)"));
  await guide.follow();

  const automation = await stack.automation();
  expect(await apply(automation)).toMatchObject({ outcome: "stopped", stops: [{ gate: "rule", name: "lead" }] });
  expect(stack.cloud.agents()).toMatchObject([{ name: "release" }]);
  expect(await audit({ stack: automation })).toMatchObject({ passed: true, violations: [{ excepted: true }] });

  const stricter = stack.write("../central.yaml", "rules: { no-shell: { deny: { can: Bash } } }");
  expect(await stack.cli(["audit", "--rules", stricter])).toMatchObject(said(3, "subject: agents/release"));
});
