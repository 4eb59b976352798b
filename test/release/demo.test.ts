import { expect, it } from "vitest";
import { checkout } from "../../scripts/system.mjs";
import { run } from "../support/process";

const status = async () => (await run("git", ["status", "--porcelain"], { cwd: checkout })).stdout;

it("tells the story in under 60 lines, ignores the user's account and leaves the checkout clean", async () => {
  const before = await status();
  const env = { ...process.env, NO_COLOR: "1", QODER_TIMEOUT_SECONDS: "not a number" };

  // `npm start` would first rebuild dist/, which other tests are using.
  const { output } = await run(process.execPath, ["scripts/demo.mjs"], { cwd: checkout, env });

  const [, created, reordered, granted, refused, raced, destroyed, revoked, tested] = output.split("\n\n");
  expect(created).toContain("4 created");
  expect(created).toContain("writer on github: get_issue always_allow, others always_deny");
  expect(reordered).toMatch(/4 unchanged\n.* 0 requests/);
  expect(granted).toMatch(/reviewer.* \[widens\]: gains Bash \(runs unasked\) \(exit 2\)/);
  expect(refused).toMatch(/is not in the plan: gains WebFetch \(runs unasked\) \(exit 3\)\n.* 0 writes/);
  expect(raced).toMatch(/on version 1 -> 409\n.*on version 2 -> 200\n.*version 3: "Owned by QA", with .*Bash/);
  expect(destroyed).toContain("0 agents active, 2 archived");
  expect(revoked).toMatch(/session sess_\w+: take away Bash\n.*Verified.*\n.*"runs" before, "hidden" now/);
  expect(tested).toMatch(
    /fail +agents\/refunds[^]*refund is approved[^]*\(exit 2\)\n.*still at version 1: .*30 days.*\n$/,
  );
  // npm adds four lines of its own.
  expect(output.split("\n").length).toBeLessThan(56);
  expect(await status()).toBe(before);
});
