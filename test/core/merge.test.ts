import fc from "fast-check";
import { expect, it } from "vitest";
import { changePath, EVERYTHING } from "../../provider/core/changes";
import { merge } from "../../provider/core/merge";
import { agent } from "../../provider/kinds/agent";
import { agentFromWire, agentToWire } from "../../provider/kinds/agent/wire";
import { edit, permissions } from "../support/generators";
import { outcomes } from "../support/oracle";
import { slice } from "../support/slice";

const merged = (base, ours, theirs) =>
  merge(
    agent.fields,
    { base: agentFromWire(base), ours: agentFromWire(ours), theirs: agentFromWire(theirs) },
    EVERYTHING,
  );
const allowing = (...names) => ({ tools: [{ type: "agent_toolset_20260401", enabled_tools: names }] });

it("ends each capability as ours if we changed it, else as theirs", () => {
  const numRuns = slice(3000);
  let judged = 0;
  fc.assert(
    fc.property(permissions, edit, edit, (base, ourEdit, theirEdit) => {
      const [ours, theirs] = [ourEdit(base), theirEdit(base)];
      const { spec } = merged(base, ours, theirs);
      // A toolset that is left without its server is refused, and never written.
      if (agent.inputs.crossFieldErrors!(spec).length > 0) return;
      judged++;
      const [was, our, their] = [base, ours, theirs].map(outcomes);
      expect(outcomes(agentToWire(spec))).toEqual(was.map((level, i) => (our[i] === level ? their[i] : our[i])));
    }),
    { seed: 409, numRuns },
  );
  expect(judged).toBeGreaterThan(numRuns * 0.9);
});

it("has nothing left to write when it is run again on its own result", () => {
  fc.assert(
    fc.property(permissions, edit, edit, (base, ourEdit, theirEdit) => {
      const { spec } = merged(base, ourEdit(base), theirEdit(base));
      fc.pre(agent.inputs.crossFieldErrors!(spec).length === 0);
      expect(merged(base, ourEdit(base), agentToWire(spec)).pending).toEqual([]);
    }),
    { seed: 504, numRuns: slice(1000) },
  );
});

it("grants nothing when two sides narrow one allow-list to nothing", () => {
  const { spec } = merged(allowing("Read", "Bash"), allowing("Read"), allowing("Bash"));
  expect(agentToWire(spec).tools).toEqual([]);
});

it("tells what was kept from what both sides changed", () => {
  const base = { system: "a", description: "a", name: "a", skills: [{ skill_id: "one" }] };
  const ours = { system: "ours", description: "a", name: "both", skills: [] };
  const theirs = {
    system: "theirs",
    description: "theirs",
    name: "both",
    skills: [{ skill_id: "one" }, { skill_id: "two" }],
  };
  const { spec, pending, kept, conflicts } = merged(base, ours, theirs);
  expect(spec).toEqual({ system: "ours", description: "theirs", name: "both", skills: [{ skillId: "two" }] });
  expect([pending, kept, conflicts].map((changes) => changes.map(changePath))).toEqual([
    ["system", "skills.one"],
    ["description", "skills.two"],
    ["system"],
  ]);
});
