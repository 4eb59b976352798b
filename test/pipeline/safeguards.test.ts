import { expect, it } from "vitest";
import { apply, plan } from "../../provider/automation";
import { RELEASE } from "../../provider/pipeline/plan/plan";
import { checkout, readJson } from "../../scripts/system.mjs";

/** A stack whose preview only passes these events on. */
const replaying = (...events): any => ({
  name: "dev",
  workspace: {},
  exportStack: async () => ({}),
  getAllConfig: async () => ({}),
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
  expect(seen).toEqual({ OWN: "1", PULUMI_SKIP_CHECKPOINTS: "true", PULUMI_QODER_RECORDS: expect.any(String) });
  expect(stack.workspace.envVars).toEqual({ OWN: "1" });
});

const saved = {
  report: "plan",
  release: RELEASE,
  stack: "dev",
  changes: [],
  outputs: [],
  access: { format: 1, sources: [] },
};

it.for<[unknown, string]>([
  [null, "is not a plan"],
  [{ resourcePlans: {} }, "is not a plan"],
  [{ ...saved, release: "9.0.0" }, `was made by release 9.0.0, and this is ${RELEASE}. Plan again`],
  [{ ...saved, changes: [{ urn: "u", type: "Agent", action: "update" }] }, "is damaged at changes[0].leaves"],
  [{ ...saved, access: undefined }, "is damaged at access"],
  [{ ...saved, stack: "production" }, "is for the stack production, not dev"],
])("refuses the saved plan %j", async ([file, message]: any) => {
  await expect(apply(replaying(), { plan: file })).rejects.toThrow(message);
});

it("refuses a plan that an earlier release saved", async () => {
  const released = readJson(`${checkout}/test/fixtures/plans/format-1.json`);
  await expect(apply(replaying(), { plan: released })).rejects.toThrow(/an earlier release.*Plan again/);
});

it.for<[object, string]>([
  [{ savedPlan: saved }, "savedPlan"],
  [{ failOn: ["destory"] }, "failOn"],
  [{ target: "agents/a" }, "target"],
  [{ target: [] }, "target is empty"],
  [{ target: ["review*"] }, "A pattern must be a URN or an address"],
  [{ replace: ["agents/a"] }, "names no resource"],
  [{ exact: true }, "exact needs the saved plan"],
  [{ plan: saved, target: ["agents/a"] }, "made with another --target"],
])("refuses the options %j before it starts the engine", async ([options, message]) => {
  await expect(apply(replaying(), options)).rejects.toThrow(message);
});
