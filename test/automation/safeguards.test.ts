import { expect, it } from "vitest";
import { apply, plan } from "../../provider/automation";

/** A stack whose preview only passes these events on. */
const replaying = (...events): any => ({
  name: "dev",
  workspace: {},
  exportStack: async () => ({}),
  preview: async ({ onEvent }) => events.forEach(onEvent),
});
const line = (sequence, severity, message) => ({ sequence, diagnosticEvent: { severity, message } });

it("fails rather than report a plan with events missing", async () => {
  await expect(plan(replaying({ sequence: 0 }, { sequence: 2, summaryEvent: {} }))).rejects.toThrow("events were lost");
  await expect(plan(replaying({ sequence: 0 }, { sequence: 1 }))).rejects.toThrow("events were lost");
});

it("relays warnings, and no other line", async () => {
  const stack = replaying(
    line(0, "debug", "warning: a secret"),
    line(1, "info#err", "a: gains Bash\nwarning: a: mind this\n\n"),
    line(2, "warning", "from the program\n"),
    { sequence: 3, summaryEvent: {} },
  );
  expect((await plan(stack)).warnings).toEqual(["a: mind this", "from the program"]);
});

it("previews without checkpoints, and leaves the caller's stack as it is", async () => {
  let seen;
  const stack = {
    ...replaying(),
    workspace: { envVars: { OWN: "1" } },
    async preview({ onEvent }) {
      seen = this.workspace.envVars;
      onEvent({ sequence: 0, summaryEvent: {} });
    },
  };
  await plan(stack);
  expect(seen).toEqual({ OWN: "1", PULUMI_SKIP_CHECKPOINTS: "true", PULUMI_QODER_PLANNING: "true" });
  expect(stack.workspace.envVars).toEqual({ OWN: "1" });
});

const saved = { format: 1, report: "plan", stack: "dev", changes: [] };

it.for([
  [null, "is not a plan"],
  [{ resourcePlans: {} }, "is not a plan"],
  [{ ...saved, format: 2 }, "has format 2"],
  [{ ...saved, changes: [{ urn: "u", action: "update" }] }, "is damaged at changes[0].capabilities"],
  [{ ...saved, stack: "production" }, "is for the stack production, not dev"],
])("refuses the saved plan %j", async ([file, message]: any) => {
  await expect(apply(replaying(), { plan: file })).rejects.toThrow(message);
});
