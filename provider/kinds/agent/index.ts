import { capabilitiesOf } from "../../model/capabilities";
import type { Spec } from "../../model/fields";
import { asList, asObject, asText, UNKNOWN } from "../../model/json";
import type { Kind, Known, Observed } from "../kind";
import { canonical } from "./canonical";
import { isUnfamiliar } from "./carry";
import { incoherence } from "./coherence";
import { fields, grant, granting, memberKey } from "./fields";
import { create, update } from "./routes";
import { fromWire } from "./wire";

const USUAL_MAX_SKILLS = 50;

export const agent: Kind = {
  type: "Agent",
  noun: "agent",
  idPrefix: "agent_",
  nameField: "name",
  disposals: ["archive", "delete"],
  versioned: true,
  listsWhole: true,
  fields,
  capabilities: capabilitiesOf,
  granting,
  grant,
  loadRules: () => import("./schema.js"),
  canonical,
  incoherence,
  advise,
  collection: () => "/agents",
  read: (reply) => ({ spec: fromWire(reply), unfamiliar: isUnfamiliar(reply) }),
  recall,
  create,
  update,
  readsFirst: ({ dialect }) => dialect === "replace",
};

const membersOf = (spec: Spec): unknown[] => asList(asObject(spec.multiagent).agents);

function advise(spec: Spec, secret: readonly string[]): string[] {
  const warnings = membersOf(spec).flatMap((entry, index) => {
    const { type, id, version } = asObject(entry);
    if (type !== "agent" || version !== undefined) return [];
    const name = id === UNKNOWN || secret.includes("multiagent") ? "" : ` (${asText(id)})`;
    return [
      `multiagent.agents[${index}]${name} has no version, so Qoder pins it once, and a tool revoked from it later ` +
        'stays usable through this coordinator. Pass the Agent itself, or set version: "latest".',
    ];
  });
  // The vendor raises this limit for some accounts, so only the service can refuse it.
  if (asList(spec.skills).length > USUAL_MAX_SKILLS) {
    warnings.push(
      `skills has more than ${USUAL_MAX_SKILLS} entries, which Qoder refuses unless your limit was raised.`,
    );
  }
  return warnings;
}

/** A service may show `latest` as the number that it stands for. If nobody has written since we did, it is `latest`. */
function recall({ spec, facts }: Observed, known: Known): Spec {
  const unwritten = known.source === "state" ? known.facts?.version === facts.version : known.source !== "adopted";
  const following = membersOf(known.spec).filter((entry) => asObject(entry).version === "latest");
  if (!unwritten || following.length === 0 || !spec.multiagent) return spec;
  const agents = membersOf(spec).map(
    (entry) => following.find((ours) => memberKey(ours) === memberKey(entry)) ?? entry,
  );
  return { ...spec, multiagent: { type: "coordinator", agents } };
}
