// Follows each guide that no feature's own test follows. install.test.ts follows the tutorial.
import { expect, it } from "vitest";
import { addDeployment } from "../revoke/support";
import { openGuide } from "../support/guide";
import { named } from "../support/pipeline";

it("revokes in an incident, and keeps the revocation", async () => {
  await using guide = await openGuide("docs/guides/respond-to-an-incident.md");
  const { stack } = guide;
  stack.write("qoder/agents/researcher.yaml", "model: ultimate\ntools: Read, Bash\n");
  expect(await stack.cli(["apply", "--yes"])).toMatchObject({ code: 0 });
  const { id } = named(stack, "researcher");
  const session = stack.cloud.startSession(id, { title: "triage" }).id;
  addDeployment(stack.cloud, "nightly", id);

  await guide.follow();

  expect([id, session].map((subject) => stack.cloud.toolAccess(subject, "Bash"))).toEqual(["hidden", "hidden"]);
});
