// A pin moves to whichever version its agent is left at, and that version may contain someone else's edit. The engine
// waits for no listener, so only the provider can keep a pin from moving onto a gain that no preview approved.
import { type Access, accessAt, gains, Graph, type Node } from "../access";
import type { GrantChange } from "../access/grants";
import { nameOfGrant } from "../access/sentences";
import { applyChanges, diffSpecs, keepIgnoredFields } from "../core/changes";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { UNKNOWN } from "../core/json";
import { agent } from "../kinds/agent";
import type { Kind, Observed } from "../kinds/kind";
import { desiredNode } from "../kinds/node";
import { findPins } from "../kinds/references";
import { expectedMarker, type PriorRecord, type ResourceRecord } from "../state/record";
import { reviewContext } from "../state/review";
import { type Job, type Run, warn } from "./run";

/** One version of an agent. */
interface Version {
  spec: Spec;
  /** For each member whose pin was kept from moving, the spec that the preview approved for that member. */
  approvedMembers?: Map<string, Spec>;
}

/** Notes what `diff` saw of an agent. `declared` is the program's record, and `target` what the update aims at. */
export function noteDiff(job: Job, prior: PriorRecord, declared: ResourceRecord, target: ResourceRecord): void {
  const { kind, run, name } = job;
  if (kind.type !== agent.type) return;
  const context = reviewContext(kind, declared, prior);
  const after = ({ spec }: ResourceRecord): Spec => {
    const changes = diffSpecs(kind.fields, prior.spec, spec, context);
    const unknown = Object.entries(spec).filter(([field, it]) => it === UNKNOWN && !context.ignored.includes(field));
    const known = changes.filter(({ field }) => spec[field] !== UNKNOWN);
    return { ...applyChanges(kind.fields, prior.spec, known, [spec]), ...Object.fromEntries(unknown) };
  };
  const writes = diffSpecs(kind.fields, prior.spec, target.spec, context).length > 0;
  noteVersion(job, prior);
  run.notes.object(prior.id).agent = {
    name,
    owner: declared.header.owner,
    priorVersion: prior.computed.version,
    // A resource that is renamed gets a new marker, which makes a version too.
    isUnwritten: !writes && declared.header.owner === expectedMarker(prior.header),
    approved: () => Promise.resolve(after(declared)),
    pending: writes ? after(target) : undefined,
  };
}

/** An adoption writes the program over the live agent, so only its ignored fields can differ from the plan's. */
export function noteAdoption({ kind, run, name }: Job, record: ResourceRecord, id: string): void {
  const version = run.options.plannedVersions?.[id];
  if (kind.type !== agent.type || version === undefined) return;
  const approved = async (): Promise<Spec> =>
    keepIgnoredFields(record.spec, await specAt(run, id, version), reviewContext(kind, record));
  run.notes.object(id).agent = { name, owner: record.header.owner, approved };
}

/** Notes a version that the run has read or written, so that it need not be read again. */
export function noteVersion({ kind, run }: Job, live: Observed): void {
  if (kind.type !== agent.type) return;
  run.account.agentVersions.remember(live);
  delete run.notes.object(live.id).agent?.pending;
}

/**
 * Gives the spec in which each pin that would move onto a gain that no preview approved stays as it is in `applied`.
 * It throws if such a pin is new, and so has no version to stay at.
 */
export async function holdPins(job: Job, { spec, header }: ResourceRecord, applied: Spec): Promise<Spec> {
  const { kind, run } = job;
  if (findPins(kind, spec).length === 0) return spec;
  const result = structuredClone(spec);
  const earlier = new Map(findPins(kind, applied).map(({ id, entry }) => [id, entry]));

  for (const { field, id, entry: pin } of findPins(kind, result)) {
    const [old, known] = [earlier.get(id), run.notes.object(id).agent];
    if (id === UNKNOWN || (earlier.size > 0 && header.ignore?.includes(field))) continue;
    const follows = header.follows?.includes(id) === true;
    // In a preview the engine makes an agent's version unknown even if the update changes only Pulumi's record of it.
    if (follows && pin.version === UNKNOWN && known?.isUnwritten) pin.version = known.priorVersion ?? UNKNOWN;
    // `latest` moves by itself, and the service pins a member without a version only when it is added.
    if (pin.version === "latest" || (old && (pin.version ?? old.version) === old.version)) continue;
    const approved = await approvedVersion(run, id, pin.version, follows);
    if (!approved) continue;

    const name = known?.name ?? (header.secret?.[field] ? "a pinned agent" : id);
    const target = { spec: await targetSpec(run, id, pin.version) };
    const unapproved = await gainsOfMove(job, id, approved, target);
    if (unapproved.length === 0) {
      if (follows && typeof old?.version === "number" && old.version !== known?.priorVersion && !run.options.planning) {
        const skipped = await gainsOfMove(job, id, { spec: await specAt(run, id, old.version) }, target);
        if (skipped.length > 0) run.print(`${job.name}: gains ${skipped.join(", ")}, through ${name}`);
      }
      continue;
    }
    const cause = `${name} was changed outside Pulumi, and now grants ${unapproved.join(", ")}`;
    const remedy = `Undo that change or declare it, then plan again.`;
    if (typeof old?.version !== "number") {
      throw new UserError(`${cause}. A new pin on it would pass that on, so this resource was not written. ${remedy}`);
    }
    pin.version = old.version;
    (run.notes.resource(header.owner).keptPins ??= new Map()).set(id, approved.spec);
    const stale = await gainsOfMove(job, id, target, { spec: await specAt(run, id, old.version) });
    const left = stale.length > 0 ? ` The pinned version still grants ${stale.join(", ")}.` : "";
    warn(job, `its pin on ${name} stays where it is: ${cause}.${left} ${remedy}`);
  }
  return result;
}

/** A pin that is kept from moving has the version that was last applied. If someone has moved it since, it stays where they put it. */
export function withLivePins({ kind, run }: Job, desired: ResourceRecord, prior: PriorRecord): ResourceRecord {
  const held = run.notes.resource(desired.header.owner).keptPins;
  return held ? { ...desired, spec: copyPins(kind, prior.spec, desired.spec, (id) => held.has(id)) } : desired;
}

/**
 * Gives `applied` as if it had the pins that someone has moved to the present version of an agent that the program
 * follows, as `revoke` does. The next apply would have moved them too, so moving them further undoes nobody's edit.
 */
export function withCaughtUpPins({ kind, run }: Job, applied: Spec, { header }: ResourceRecord, live: Spec): Spec {
  const isCaughtUp = (id: string, version: unknown): boolean =>
    header.follows?.includes(id) === true && version === run.notes.object(id).agent?.priorVersion;
  return copyPins(kind, live, applied, isCaughtUp);
}

/** Gives `spec` the versions that `holdPins` settled on in another form of it. */
export const withSettledPins = (kind: Kind, settled: Spec, spec: Spec): Spec =>
  copyPins(kind, settled, spec, (_id, version) => typeof version === "number");

/** Gives a copy of `target` in which the chosen pins have the versions that they have in `source`. */
function copyPins(kind: Kind, source: Spec, target: Spec, isChosen: (id: string, version: unknown) => boolean): Spec {
  const chosen = findPins(kind, source).filter(({ id, entry }) => entry.version != null && isChosen(id, entry.version));
  if (chosen.length === 0) return target;
  const versions = new Map(chosen.map(({ id, entry }) => [id, entry.version]));
  const result = structuredClone(target);
  for (const { id, entry } of findPins(kind, result)) if (versions.has(id)) entry.version = versions.get(id);
  return result;
}

/**
 * Gives the agent that a pin leads to, as the preview approved it. It gives undefined for a pin such as `version: 3` on
 * an agent that was at 3 or later already: a version never changes, so that one is what the preview approved.
 */
async function approvedVersion(run: Run, id: string, version: unknown, follows: boolean): Promise<Version | undefined> {
  const [known, planned] = [run.notes.object(id).agent, run.options.plannedVersions?.[id]];
  const isNewerThan = (seen = Infinity): boolean => version === undefined || Number(version) > seen;
  if (known && (follows || isNewerThan(known.priorVersion ?? planned))) {
    return { spec: await known.approved(), approvedMembers: run.notes.resource(known.owner).keptPins };
  }
  return planned !== undefined && isNewerThan(planned) ? { spec: await specAt(run, id, planned) } : undefined;
}

/** Gives the version that a pin will lead to once this run has written the agent. */
async function targetSpec(run: Run, id: string, version: unknown): Promise<Spec> {
  if (typeof version === "number") return specAt(run, id, version);
  const known = run.notes.object(id).agent;
  if (known?.pending) return known.pending;
  if (known && version === UNKNOWN) return known.priorVersion ? specAt(run, id, known.priorVersion) : known.approved();
  return (await run.account.getOrThrow(agent, { id, spec: {} })).spec;
}

const specAt = async (run: Run, id: string, version: number): Promise<Spec> =>
  (await run.account.agentVersions.at({ agent: id, version })).spec;

/** Like `gainsOfMove`, for two values of the pin's `version`. */
export async function gainsOfPin(job: Job, id: string, from: unknown, to: unknown): Promise<string[]> {
  return gainsOfMove(
    job,
    id,
    { spec: await targetSpec(job.run, id, from) },
    { spec: await targetSpec(job.run, id, to) },
  );
}

/** Names what the job's resource gains if its pin on the agent `id` moves between two versions. */
async function gainsOfMove({ kind, run }: Job, id: string, from: Version, to: Version): Promise<string[]> {
  const role = kind.type === agent.type ? "member" : "agent";
  const nodeOf = (key: string, spec: Spec, pinned?: unknown): Node => {
    const version = typeof pinned === "number" ? { version: pinned, superseded: true } : {};
    return desiredNode(agent, { key, name: run.notes.object(key).agent?.name ?? key, ...version }, spec);
  };
  const [before, after] = [[nodeOf(id, from.spec)], [nodeOf(id, to.spec)]];
  // Only the root delegates, and a member is read only if the two versions pin it differently.
  for (const { id: member, entry } of role === "agent" ? findPins(agent, to.spec) : []) {
    const old = findPins(agent, from.spec).find((pin) => pin.id === member)?.entry;
    const approved = from.approvedMembers?.get(member);
    if (!old || member === UNKNOWN || (!approved && (old.version ?? entry.version) === entry.version)) continue;
    before.push(nodeOf(member, approved ?? (await targetSpec(run, member, old.version)), old.version));
    after.push(nodeOf(member, await targetSpec(run, member, entry.version), entry.version));
  }
  const accessIn = (nodes: Node[]): Access => accessAt(new Graph(nodes), { agent: id, version: "current" }, role);
  // A value that is not known yet is left to the update, which checks again. An unread member is new, or has not moved.
  const found = gains(accessIn(before), accessIn(after)).filter(({ grant }) => grant.code !== "unknown");
  return [...new Set(found.map(nameOfGain))];
}

function nameOfGain({ grant }: GrantChange): string {
  const level = grant.value === "ask" ? " (asks first)" : " (runs unasked)";
  return nameOfGrant(grant) + (grant.code === "capability" ? level : "");
}
