// A change to an agent or a skill matters to what uses it: to those that get the change, and to those that do not.
import { accessAt, gains, type Graph, type Key, type Subject } from "../../access";
import { pinsOf, targetsOf } from "../../access/nodes";
import { listed, nameOfGrant, SUBJECT_TYPES } from "../../access/sentences";
import { MASK } from "../../core/fields";
import { cached, groupBy } from "../../core/memo";
import { count } from "../../core/render";
import { affects } from "./effects";
import type { PlannedObject } from "./objects";

const MAX_PINS = 10;

/** Each subject with each key that it uses: the agents that it pins, and its skills. A session keeps its own copies. */
const usersByKey = cached((graph: Graph) => {
  const subjects = graph.subjects().filter(({ kind }) => kind !== "session");
  const uses = subjects.flatMap((subject) => [
    ...pinsOf(subject).map(({ agent: key, version }) => ({ subject, key, version })),
    ...(subject.kind === "agent" ? targetsOf(subject.setup.grants, "skill") : []).map((key) => ({
      subject,
      key,
      version: undefined,
    })),
  ]);
  return groupBy(uses, ({ key }) => key);
});

/** Names the agents that use a skill, and the pins on an agent that keep what its change takes away or rewrites. */
export function describeUsers(object: PlannedObject, after: Graph): string[] {
  const { kind, key, record } = object;
  const users = record.after ? (usersByKey(after).get(key) ?? []) : [];
  if (kind.node.kind === "skill") {
    const names = users.map(({ subject }) => subject.name).sort();
    return names.length > 0 ? [`is used by ${names.length > 1 ? "the agents" : "the agent"} ${listed(names, 20)}`] : [];
  }
  if (!record.before) return [];
  const behind = users.flatMap(({ subject, version }) => {
    const kept =
      typeof version === "number" && version <= (record.version ?? 0)
        ? keptBy(subject, key, version, object, after)
        : [];
    if (kept.length === 0) return [];
    const what = kept.length > 1 ? `${kept.slice(0, -1).join(", ")} and ${kept.at(-1)}` : kept[0];
    return `${SUBJECT_TYPES[subject.kind]} ${subject.name} stays on version ${version}, with ${what}`;
  });
  if (behind.length === 0) return [];
  return [
    ...behind.sort().slice(0, MAX_PINS),
    ...(behind.length > MAX_PINS
      ? [`${count(behind.length - MAX_PINS, "more pin stays", "more pins stay")} behind`]
      : []),
    "to move a pin, declare it with the agent itself (in a file, its $ref) and no version",
  ];
}

function keptBy(subject: Subject, agent: Key, version: number, object: PlannedObject, after: Graph): string[] {
  const role = subject.kind === "agent" ? "member" : "agent";
  const extra = gains(accessAt(after, { agent, version: "current" }, role), accessAt(after, { agent, version }, role));
  // The plan has a placeholder for a secret URL, so it cannot compare that with the one in the pinned version.
  const known = extra.filter(({ counterpart }) => counterpart?.host !== MASK);
  const names = [...new Set(known.map(({ grant }) => nameOfGrant(grant)))];
  return [...(names.length > 0 ? [listed(names)] : []), ...(affects(object, "prompt") ? ["the old prompt"] : [])];
}
