// The histories of test/soak/gate.test.ts, on the real engine. Set ENGINE_HISTORIES to run more of them.
import fc from "fast-check";
import { expect, it } from "vitest";
import { runApply } from "../../provider/pipeline/apply/apply";
import { cliEngine } from "../../provider/pipeline/engine/cli-engine";
import { runPlan } from "../../provider/pipeline/plan/plan";
import { type Driver, history, newTally, play } from "../soak/gate-history";
import { type Program, urnOf } from "../support/lifecycle";
import { type Stack, startStack } from "../support/stack";

const numRuns = Number(process.env.ENGINE_HISTORIES ?? 2);
const seed = Number(process.env.SOAK_SEED ?? 1);

/** Declares the resources of program.json, with real outputs in place of the markers of test/support/lifecycle.ts. */
const PROGRAM = `
  const made = {};
  function resolve(value) {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(resolve);
    if (value.__follows) return made[value.id.$id];
    if (value.$id) return made[value.$id].id;
    if (value.$secret) return pulumi.secret(value.$secret);
    if (value.$late) return pulumi.output(pulumi.runtime.isDryRun() ? pulumi.unknown : value.$late);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, resolve(item)]));
  }
  for (const [name, { type, args }] of Object.entries(require("./program.json"))) {
    made[name] = new qoder[type](name, resolve(args));
  }`;

function onTheEngine(stack: Stack): Driver {
  const open = () => cliEngine({ command: "pulumi", workDir: stack.dir, env: stack.env }, stack.name);
  const types = new Map<string, string>();
  const urnsOf = (names: string[]) => names.map((name) => urnOf(types.get(name)!, name));
  return {
    cloud: stack.cloud,
    declare(program: Program) {
      for (const [name, { type }] of Object.entries(program)) types.set(name, type);
      stack.write("program.json", JSON.stringify(program));
    },
    deploy: () => stack.up(undefined, { settles: false }),
    plan: ({ replace }) => runPlan(open(), { replace: urnsOf(replace) }),
    apply(options, { onPlan, onStep }) {
      const engine = open();
      const run: typeof engine.run = (request, ...rest) => {
        if (request.operation === "up") onStep();
        return engine.run(request, ...rest);
      };
      const confirm = options.plan ? undefined : (plan) => (onPlan(plan), true);
      // With one step at a time, the history can tell which object is between its read and its write.
      const all = { ...options, replace: urnsOf(options.replace), confirm, parallel: 1 };
      return runApply({ ...engine, run }, all).then((report) => (onPlan(report.plan), report));
    },
  };
}

it(`writes only what the plan showed, and reports just that, in ${numRuns} histories`, { timeout: 0 }, async () => {
  const tally = newTally();
  const property = fc.asyncProperty(history, async (drawn) => {
    await using stack = await startStack();
    stack.program(PROGRAM);
    await play(onTheEngine(stack), drawn, tally);
  });
  await fc.assert(property, { seed, numRuns, endOnFailure: true });
  if (process.env.ENGINE_HISTORIES) console.log(`${numRuns} plans from seed ${seed}: ${JSON.stringify(tally)}`);
  expect(tally.writes).toBeGreaterThan(numRuns);
});
