// A subject's access is the grants of every object that its references lead to.

import { cached, memo } from "../core/memo";
import { type Grant, type GrantSet, NO_GRANTS, unknownGrant } from "./grants";
import { type Graph, isUnknownKey } from "./graph";
import { delegatesToSelf, targetsOf } from "./nodes";
import type { Key, Member, Node, Pin, SessionNode, SessionSetup, Subject } from "./nodes";
import { agentGrants, ownGrants } from "./own-grants";
import type { AccessPart } from "./profile-types";
import { type Capabilities, capabilityLevel } from "./tools/capabilities";
import { grantsMore, type Level } from "./tools/table";

/** What one object adds to a subject's access. */
export interface Source extends GrantSet {
  /** `self` is the subject's own settings. `agent` is the agent that a deployment or a session runs. */
  role: "self" | "agent" | "member" | "environment" | "vault" | "credential";
  /** The objects that lead from the subject to this one, which comes last. Empty for `self`. */
  path: Key[];
  /** Their names. */
  via: string[];
  /** For an agent or a member, the pin that names it. */
  pin?: Member;
}

/** Sessions with equal access share one of these. */
export interface Access {
  sources: readonly Source[];
}

export const accessOf = (graph: Graph, subject: Subject): Access => resolverFor(graph).access(subject);

/** Gives what that version would grant if it ran as the root, or as a member of a roster. */
export function accessAt(graph: Graph, pin: Pin, role: "agent" | "member"): Access {
  const resolver = resolverFor(graph);
  return { sources: role === "member" ? [resolver.agent(role, pin, [])] : resolver.team(pin) };
}

const resolverFor = cached((graph: Graph) => new Resolver(graph));

const only = (grant: Grant): GrantSet => ({ ...NO_GRANTS, grants: [grant] });

const whyUnknown = (key: Key): string => (isUnknownKey(key) ? "pending" : "unread");

/** Follows the references of one graph. It works out each distinct access once, and shares the sources that it can. */
class Resolver {
  private readonly subjects = new Map<Node, Access>();
  private readonly sessions = new Map<string, Map<SessionSetup, Access>>();
  private readonly objects = new Map<string, Source[]>();

  constructor(private readonly graph: Graph) {}

  access(subject: Subject): Access {
    if (subject.kind === "session") return this.session(subject);
    return memo(this.subjects, subject, () => {
      const self = this.source("self", [], ownGrants(this.graph, subject));
      if (subject.kind === "agent") return { sources: [self, ...this.members(subject.setup.members, [])] };
      return { sources: [self, ...(subject.agent ? this.team(subject.agent) : []), ...this.surroundings(self)] };
    });
  }

  /** Gives a pinned version and the members of its roster. */
  team(pin: Pin): Source[] {
    return [this.agent("agent", pin, []), ...this.members(this.graph.agentAt(pin)?.setup.members, [pin.agent])];
  }

  agent(role: "agent" | "member", pin: Member, above: Key[]): Source {
    const setup = pin.snapshot ?? this.graph.agentAt(pin)?.setup;
    const grants = setup ? agentGrants(this.graph, setup, role === "agent" ? "root" : role) : this.missing(pin);
    return this.source(role, [...above, pin.agent], grants, pin);
  }

  private members(pins: Member[] | undefined, above: Key[]): Source[] {
    return (pins ?? []).map((pin) => this.agent("member", pin, above));
  }

  private source(role: Source["role"], path: Key[], { capabilities, grants }: GrantSet, pin?: Pin): Source {
    return { capabilities, grants, role, path, via: path.map((key) => this.graph.nameOf(key)), pin };
  }

  private isDeleted(agent: Key): boolean {
    return this.graph.endOf({ kind: "agent", key: agent }) === "deleted";
  }

  /** A deleted agent cannot run. Two unread versions count as different, so that moving from one to the other is a gain. */
  private missing({ agent, version }: Pin): GrantSet {
    if (this.isDeleted(agent)) return NO_GRANTS;
    return only({ ...unknownGrant("version", whyUnknown(agent)), target: `version ${version}` });
  }

  /** Gives the environment and the vaults that a deployment or a session names. */
  private surroundings({ grants }: GrantSet): Source[] {
    return (["environment", "vault"] as const).flatMap((role) =>
      targetsOf(grants, role).flatMap((key) => memo(this.objects, `${role} ${key}`, () => this.object(role, key))),
    );
  }

  /** An archived vault still counts: the vendor does not say that its credentials go with it. */
  private object(role: "environment" | "vault", key: Key): Source[] {
    const node = this.graph.get(key);
    const unknown = only(unknownGrant(role === "vault" ? "credentials" : "config", whyUnknown(key)));
    const grants = node ? ownGrants(this.graph, node) : this.graph.endOf({ kind: role, key }) ? NO_GRANTS : unknown;
    return [
      this.source(role, [key], grants),
      ...this.graph.credentialsIn(key).map((it) => this.source("credential", [key, it.key], ownGrants(this.graph, it))),
    ];
  }

  private session(session: SessionNode): Access {
    const { agent, agentName, snapshot, showsRoster, grants } = session.setup;
    const roster = showsRoster ? snapshot : this.graph.agentAt(agent)?.setup;
    // An environment has no versions, and `latest` names none. What they were when the session began is known only if
    // they have not changed since.
    const unversioned = (roster?.members ?? []).filter((it) => !it.snapshot && typeof it.version !== "number");
    const changed = [...targetsOf(grants, "environment"), ...unversioned.map((it) => it.agent)].filter(
      (key) => !(Date.parse(this.graph.get(key)?.updatedAt ?? "") <= Date.parse(session.createdAt)),
    );
    const isUnknown = ({ role, path, pin }: Source): boolean => {
      // A session keeps its copy of a member that is deleted later, whose tools can then no longer be read.
      if (role === "member" && pin && !pin.snapshot && this.isDeleted(pin.agent)) return true;
      const isUnversioned = pin ? unversioned.includes(pin) : role === "environment";
      return isUnversioned && changed.includes(path.at(-1) ?? "");
    };

    const shared = memo(this.sessions, JSON.stringify(changed), () => new Map<SessionSetup, Access>());
    return memo(shared, session.setup, () => {
      const self = this.source("self", [], ownGrants(this.graph, session));
      const root = this.source("agent", [agent.agent], agentGrants(this.graph, snapshot, "root"), agent);
      if (!roster) root.grants.push(unknownGrant("multiagent", "unread"));
      if (roster?.capabilities.delegate) root.capabilities = { ...root.capabilities, delegate: "allow" };
      // A patch of the snapshot is not known to reach the child threads of `self`, so they count at the pinned version.
      const members = roster && delegatesToSelf(roster) ? [...roster.members, agent] : roster?.members;
      const team = [root, ...this.members(members, root.path)];
      if (!this.graph.get(agent.agent)) for (const { via } of team) via[0] = agentName;
      const sources = [self, ...team, ...this.surroundings(self)].map((source) =>
        isUnknown(source) ? { ...source, ...only(unknownGrant(source.pin ? "version" : "config", "unread")) } : source,
      );
      return { sources };
    });
  }
}

/** Gives the highest level that any source grants a capability, with the first source that does. */
export function highestLevel({ sources }: Access, name: string): { level: Level; source?: Source } {
  let best: { level: Level; source?: Source } = { level: "off" };
  for (const source of sources) {
    const level = capabilityLevel(source.capabilities, name);
    if (grantsMore(best.level, level)) best = { level, source };
  }
  return best;
}

/** Merges all sources into one. `deny` marks an exception that stands under every source's `*`. */
export function combined(access: Access): GrantSet {
  const names = new Set(access.sources.flatMap(({ capabilities }) => Object.keys(capabilities)));
  const levels = [...names].sort().map((name) => [name, highestLevel(access, name).level.replace("off", "deny")]);
  return {
    capabilities: Object.fromEntries(levels) as Capabilities,
    grants: access.sources.flatMap(({ grants }) => grants),
  };
}

/** A part of access is unknown while any of its fields is. */
const PARTS: Record<AccessPart, string[]> = {
  capabilities: ["tools", "mcpServers", "multiagent", "agent", "version"],
  secrets: ["vaultIds", "credentials", "auth", "resources", "environmentVariables"],
  data: ["resources", "config"],
  network: ["environmentId", "config", "tunnelId", "tools", "mcpServers", "multiagent", "agent", "version"],
  autonomy: ["schedule", "paused", "budget"],
};
export const ACCESS_PARTS = Object.keys(PARTS) as AccessPart[];

/** Whether a grant says that a part of access is not known. */
export const leavesUnknown = ({ code, field }: Grant, part: AccessPart): boolean =>
  code === "unknown" && PARTS[part].includes(field);

/** Gives the sources that leave a part of access unknown, so that it counts as the most. */
export function unknownSources({ sources }: Access, part: AccessPart): Source[] {
  return sources.filter(({ grants }) => grants.some((grant) => leavesUnknown(grant, part)));
}
