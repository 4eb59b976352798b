// A plan has the engine refresh only if that would change the state.
import { once } from "node:events";
import { expect, it } from "vitest";
import { type Engine, refreshFlag } from "../../provider/automation/engine/engine";
import { runPlan } from "../../provider/automation/plan/plan";
import { UserError } from "../../provider/model/errors";
import { useCloud } from "../support/cloud";
import { idOf, pinOn, type Lifecycle } from "../support/lifecycle";
import { agent, deploy, deployment, sandbox } from "./support";

let cloud;
useCloud((started) => (cloud = started));

const system = (tools = ["Read"], secretValue = "v4lue") => ({
  a: agent(tools, { system: "Review." }, { ignore: ["description"] }),
  sandbox,
  vault: { type: "Vault", args: {} },
  key: {
    type: "Credential",
    args: { vaultId: idOf("vault"), auth: { type: "environment_variable", secretName: "KEY", secretValue } },
  },
  nightly: deployment(pinOn("a"), { vaultIds: [idOf("vault")] }),
});

/** Plans, and gives the `refresh` flag of each run. `edit` changes the exported state. */
async function plan(stack: Lifecycle, { edit = (_state) => {}, ...members }: Partial<Engine> & { edit?: any } = {}) {
  const { run, exportState } = stack.engine;
  const refreshes: unknown[] = [];
  const report = await runPlan({
    ...stack.engine,
    exportState: () => exportState().then((state) => (edit(state), state)),
    run: (request, ...rest) => (refreshes.push(request.refresh), run(request, ...rest)),
    ...members,
  });
  return { report, refreshes };
}

it("does not refresh a stack that is as its state says, and reports what a refresh would", async () => {
  const stack = await deploy(cloud, system());
  for (const program of [system(), system(["Read", "Bash"], "rotated"), { sandbox }]) {
    stack.program = program;
    const plain = await plan(stack);
    const refreshed = await plan(stack, { edit: (state) => (state.pending_operations = [{}]) });
    expect([plain.refreshes, refreshed.refreshes]).toEqual([[false], [true]]);
    expect(plain.report).toEqual(refreshed.report);
  }
});

const other = { urn: "urn:pulumi:dev::test::random:index:Id::id", type: "random:index:Id", custom: true };

it.for<[string, (stack: Lifecycle) => unknown, ((state) => unknown)?]>([
  ["an edit", (stack) => cloud.editAgent(stack.id("a"), { name: "renamed" })],
  ["an edit to an ignored field", (stack) => cloud.editAgent(stack.id("a"), { description: "Ours." })],
  ["an edit that a refresh has saved", (stack) => (cloud.edit(stack.id("sandbox"), { name: "x" }), stack.refresh())],
  ["an archived object", (stack) => cloud.archive(stack.id("nightly"))],
  ["a deleted object", (stack) => cloud.delete(stack.id("key"))],
  [
    "another owner, even one that a refresh has saved",
    (stack) => (cloud.edit(stack.id("sandbox"), { metadata: { "pulumi.owner": "a/b/c" } }), stack.refresh()),
  ],
  ["a failed read", () => cloud.fault({ path: /^\/vaults\/\w+$/, status: 403 })],
  ["another provider's resource", () => {}, (state) => state.resources.push(other)],
  ["a lookup", () => {}, (state) => (state.resources.at(-1).external = true)],
  ["an unfinished replacement", () => {}, (state) => (state.resources[0].pendingReplacement = true)],
  ["a half-made object", () => {}, (state) => (state.resources[0].initErrors = ["failed"])],
])("refreshes for %s", async ([, change, edit]) => {
  const stack = await deploy(cloud, system());
  await change(stack);
  expect((await plan(stack, { edit })).refreshes).toEqual([true]);
});

/** An engine whose plain preview warns, and then ends as `endPlain` does. The state is read only once it has begun. */
function overlapping(stack: Lifecycle, endPlain: (signal: AbortSignal) => Promise<unknown>) {
  const { run, exportState } = stack.engine;
  let begin;
  const begun = new Promise((resolve) => (begin = resolve));
  return {
    ...stack.engine,
    mayDiscardPreview: true,
    exportState: () => begun.then(exportState),
    async run(request, onEvent, signal) {
      if (request.refresh) return run(request, onEvent, signal);
      onEvent({ sequence: 0, diagnosticEvent: { severity: "warning", message: "from the plain preview" } });
      begin();
      await endPlain(signal);
      onEvent({ sequence: 1, summaryEvent: {} });
    },
  };
}

it("reads the account while a plain preview runs, and passes on that preview's warnings", async () => {
  const heard: string[] = [];
  const engine = overlapping(await deploy(cloud, system()), async () => {});
  const { warnings } = await runPlan(engine, { onWarning: (warning) => heard.push(warning) });
  expect([warnings, heard]).toEqual([["from the plain preview"], ["from the plain preview"]]);
});

it.for<[string, (signal: AbortSignal) => Promise<unknown>]>([
  ["is still running", (signal) => once(signal, "abort")],
  ["has failed", () => Promise.reject(new UserError("Failed."))],
  ["has ended", async () => {}],
])("discards a plain preview that %s, with its warnings, if something has drifted", async ([, endPlain]) => {
  const stack = await deploy(cloud, system());
  cloud.edit(stack.id("sandbox"), { name: "renamed" });
  const heard: string[] = [];
  const report = await runPlan(overlapping(stack, endPlain), { onWarning: (warning) => heard.push(warning) });
  expect(report.changes).toMatchObject([{ name: "sandbox", reverts: { paths: ["name"] } }]);
  expect([...heard, ...report.warnings]).not.toContain("from the plain preview");
});

it("fails with the error of a warning's listener", async () => {
  const engine = overlapping(await deploy(cloud, system()), async () => {});
  const onWarning = () => {
    throw new Error("No warnings are allowed.");
  };
  await expect(runPlan(engine, { onWarning })).rejects.toThrow("No warnings are allowed.");
});

it.for([true, false])("stops at an abort while it reads the account (overlapping: %s)", async (mayDiscardPreview) => {
  const stack = await deploy(cloud, system());
  const stop = new AbortController();
  const exportState = () => (stop.abort(), new Promise<never>(() => {}));
  const engine = { ...stack.engine, mayDiscardPreview, exportState };
  await expect(runPlan(engine, { signal: stop.signal })).rejects.toThrow("Interrupted.");
});

it("never has an update refresh, whatever options its caller passes on", () => {
  expect(refreshFlag({ operation: "up", refresh: true })).toEqual(["--refresh=false"]);
});
