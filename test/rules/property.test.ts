// Random stacks, rules and edits. The oracle says who breaks which rule, from the emulator's records alone.
import fc from "fast-check";
import { expect, it } from "vitest";
import type { Emulator } from "../../provider/emulator";
import { accessIn, type Records, recordsOf } from "../support/access-oracle";
import { useCloud } from "../support/cloud";
import { Lifecycle, type Program } from "../support/lifecycle";
import { ACCESS, addOutsiders, anySettings, consoleEdits, programOf, type Settings } from "../support/random-stack";
import { slice } from "../support/slice";
import { auditOf, rulesFrom, validated } from "./support";

let cloud: Emulator;
useCloud((started) => (cloud = started));

/** What the oracle knows of one agent or deployment. */
type Facts = { says: (pattern: RegExp) => boolean; record: any; models: string[] };

const RULES: Record<string, [object, (facts: Facts) => boolean]> = {
  shell: [{ deny: { can: "Bash", unasked: true } }, ({ says }) => says(/^calls bash unasked$/)],
  fetch: [{ deny: { can: "WebFetch" } }, ({ says }) => says(/^calls webfetch$/)],
  git: [{ deny: { can: "mcp:git/*", unasked: true } }, ({ says }) => says(/ on git unasked$/)],
  leak: [
    { deny: { holds: "DB_PASSWORD", reaches: "any" } },
    ({ says }) => says(/^holds DB_PASSWORD$/) && says(/^reaches unnamed\.invalid$/),
  ],
  pair: [{ deny: { holds: "API_KEY", can: "Grep" } }, ({ says }) => says(/^holds API_KEY$/) && says(/^calls grep$/)],
  variable: [{ deny: { holds: "REGION" } }, ({ says }) => says(/^holds REGION$/)],
  host: [
    { kinds: ["agent"], deny: { reaches: "mcp.example.com" } },
    ({ says, record }) => !record.agent && says(/^reaches mcp\.example\.com$/),
  ],
  readers: [
    { labels: { team: "support" }, require: { at_most: ["Read", "Grep", "delegate"] } },
    ({ says, record }) => record.metadata?.team === "support" && says(/^calls (?!(read|grep)( unasked)?$)/),
  ],
  budget: [{ require: { budget: 1 } }, ({ says }) => says(/^spends (?!1$)/)],
  servers: [{ require: { mcp_hosts: ["*.corp.test"] } }, ({ says }) => says(/^connects to/)],
  closed: [{ require: { closed_toolsets: true } }, ({ says }) => says(/^calls unnamed/i)],
  models: [{ require: { models: ["ultimate"] } }, ({ models }) => models.some((it) => it !== "ultimate")],
  owner: [{ require: { metadata: ["team"] } }, ({ record }) => !record.metadata?.team],
};
const ADDRESSES = ["agents/worker", "agents/lead", "deployments/nightly"];

function modelsOf({ agents }: Records, record): string[] {
  const at = ({ id, version }) => {
    const versions = agents.find(([newest]) => newest.id === id)!;
    return versions.find((it) => it.version === version) ?? versions[0];
  };
  const root = record.agent ? at(record.agent) : record;
  return [root, ...(root.multiagent?.agents ?? []).map(at)].map(({ model }) => model.id ?? model);
}

/** Lists "<rule> <subject's name>" for each violation. */
function broken(names: string[]): string[] {
  const records = recordsOf(cloud);
  const named: any = { url: "https://mcp.example.com", max_credit_cost: "1" };
  const access = accessIn(records, named);
  const subjects = [...records.agents.map(([newest]) => newest), ...records.deployments];
  return subjects
    .filter(({ id }) => access.has(id))
    .flatMap((record) => {
      const says = (pattern: RegExp) => [...access.get(record.id)!].some((fact) => pattern.test(fact));
      const facts = { says, record, models: modelsOf(records, record) };
      return names.filter((name) => RULES[name][1](facts)).map((name) => `${name} ${record.name}`);
    })
    .sort();
}

function programWith(settings: Settings): Program {
  const program: any = programOf({ ...settings, ignoresTools: 0, repository: 0 });
  program.worker.args.model = settings.workerModel === 2 ? "auto" : "ultimate";
  for (const name of ["lead", "nightly"]) {
    const team = [undefined, "sales", "support"][settings[`${name}Team`] ?? 1];
    program[name].args.metadata = team && { team };
  }
  return program;
}
const OTHER_SETTINGS = ["workerModel", "leadTeam", "nightlyTeam"];

/** Writes a program as a folder of files. */
function filesOf(program: Program): Record<string, string> {
  const address = (name: string) =>
    `${program[name].type.replace("MemoryStore", "memory_store").toLowerCase()}s/${name}`;
  const convert = (value, key = "") => {
    if (key === "secretValue") return { $var: "secret" };
    if (typeof value !== "object" || key === "environmentVariables") return value;
    if (value.$id ?? value.__follows) return { $ref: address(value.$id ?? value.id.$id) };
    if (Array.isArray(value)) return value.map((it) => convert(it));
    const snake = (name: string) => name.replace(/[A-Z]/g, (it) => `_${it.toLowerCase()}`);
    return Object.fromEntries(Object.entries(value).map(([name, it]) => [snake(name), convert(it, name)]));
  };
  return Object.fromEntries(
    Object.entries(program).map(([name, { args }]) => [`qoder/${address(name)}.json`, JSON.stringify(convert(args))]),
  );
}

const listed = (violations: { rule: string; name: string }[]) =>
  violations.map(({ rule, name }) => `${rule} ${name}`).sort();

const choice = (most: number) => fc.noBias(fc.nat(most));
const anyCase = fc.record({
  settings: anySettings,
  names: fc.subarray(Object.keys(RULES), { minLength: 4 }),
  exceptions: fc.array(fc.tuple(choice(20), choice(2), fc.boolean()), { maxLength: 6 }),
  steps: fc.array(
    fc.record({
      edits: fc.array(fc.tuple(fc.noBias(fc.constantFrom(...ACCESS, ...OTHER_SETTINGS)), choice(2)), {
        minLength: 2,
        maxLength: 5,
      }),
      narrows: choice(3).map((it) => it === 0),
      byHand: fc.option(fc.tuple(choice(7), choice(2)), { freq: 2 }),
    }),
    { minLength: 6, maxLength: 6 },
  ),
});

it(
  "never applies a new violation, never stops a narrowing, and judges alike in validate, plan and audit",
  { timeout: 600_000 },
  async () => {
    const numRuns = slice(30);
    const seen = { stopped: 0, indirect: 0, applied: 0, narrowed: 0 };
    const property = fc.asyncProperty(anyCase, async ({ settings, names, exceptions, steps }) => {
      cloud.reset();
      const written = {
        rules: Object.fromEntries(names.map((name) => [name, RULES[name][0]])),
        exceptions: exceptions.map(([rule, subject, isExpired]) => ({
          ...{ rule: names[rule % names.length], subject: ADDRESSES[subject], reason: "Needed." },
          expires: isExpired ? "2020-01-01" : "2999-01-01",
        })),
      };
      const excepted = written.exceptions.flatMap(({ rule, subject, expires }) =>
        expires > "2500" ? `${rule} ${subject.split("/")[1]}` : [],
      );
      const [stack, rules] = [new Lifecycle(cloud), rulesFrom(written)];
      await stack.up(programWith(settings));
      addOutsiders(cloud, stack);

      for (const { edits, narrows, byHand } of steps) {
        if (byHand && !narrows) consoleEdits(cloud, stack)[byHand[0]](byHand[1]);
        settings = { ...settings };
        for (const [name, value] of edits) {
          if (!narrows) settings[name] = value;
          else if (ACCESS.includes(name)) settings[name] = Math.min(value, settings[name]);
        }
        const before = broken(names);
        Object.assign(stack, { program: programWith(settings), rules });
        const { outcome, stops, plan } = await stack.apply({ onDrift: "revert" });
        expect(stops.filter(({ gate }) => gate !== "rule" || narrows)).toEqual([]);
        if (outcome === "stopped") {
          expect(broken(names)).toEqual(before);
          stack.rules = undefined;
          expect((await stack.apply({ onDrift: "revert" })).outcome).toBe("applied");
          stack.rules = rules;
        }

        // The plan foresaw each new violation, and named none that does not come about.
        const after = broken(names);
        const added = after.filter((it) => !before.includes(it) && !excepted.includes(it));
        const blocking = plan.violations.filter(({ isNew, excepted }) => isNew && !excepted);
        expect(listed(blocking)).toEqual(expect.arrayContaining(added));
        expect(after.filter((it) => !excepted.includes(it))).toEqual(expect.arrayContaining(listed(blocking)));
        expect(outcome).toBe(blocking.length > 0 ? "stopped" : "applied");

        const own = after.filter((it) => !/ (outsider|by-hand)$/.test(it));
        const { violations } = await auditOf(stack);
        expect(listed(violations)).toEqual(after);
        expect(listed(violations.filter((it) => it.excepted))).toEqual(after.filter((it) => excepted.includes(it)));
        expect(listed((await stack.plan()).violations)).toEqual(own);
        const files = { ...filesOf(stack.program), "qoder.rules.yaml": JSON.stringify(written) };
        expect(listed((await validated(files)).violations)).toEqual(own);

        seen[outcome]++;
        if (narrows && before.length > 0 && plan.changes.length > 0) seen.narrowed++;
        if (blocking.some(({ name }) => !plan.changes.some((row) => row.name === name))) seen.indirect++;
      }
    });
    await fc.assert(property, { seed: 23, numRuns, endOnFailure: true });
    expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThanOrEqual(numRuns / 3);
  },
);
