// A subject's access: the grants of every object that its references lead to.

import { type Capabilities, isGain, capabilityLevel } from "../permissions/capabilities";
import { cached, memo } from "../memo";
import { diffGrants, type GrantChange, type Grants, type Level, NO_GRANTS } from "./grants";
import { type Graph, isUnknownKey } from "./graph";
import { delegatesToSelf } from "./nodes";
import type { AgentSetup, Key, Member, Node, Pin, RunSetup, SessionNode, SessionSetup, Subject } from "./nodes";
import { agentGrants, ownGrants, unknownGrants } from "./own-grants";

/** What one object adds to a subject's access. */
export interface Source extends Grants {
  /** `self` is the subject's own settings. `agent` is the agent that a deployment or a session runs. */
  role: "self" | "agent" | "member" | "environment" | "vault" | "credential";
  /** The objects that lead from the subject to this one, which comes last. Empty for `self`. */
  path: Key[];
  /** Their names. */
  via: string[];
  /** For an agent or a member, the pin that names it. */
  pin?: Pin;
}

/** Sessions with equal access share one of these. */
export interface Access {
  sources: readonly Source[];
}

export function accessOf(graph: Graph, subject: Subject): Access {
  return resolverFor(graph).access(subject);
}

/** What running that version as the root, or as a member of a roster, would grant. */
export function accessAt(graph: Graph, pin: Pin, role: "agent" | "member"): Access {
  return resolverFor(graph).pinned(pin, role);
}

const resolverFor = cached((graph: Graph) => new Resolver(graph));

const unread = (field: string): Grants => ({ ...NO_GRANTS, grants: unknownGrants({ [field]: "unread" }) });

/** Works out each agent's and each distinct session's access once for a graph. */
class Resolver {
  private readonly own = cached((node: Node) => ownGrants(this.graph, node));
  private readonly asRoot = cached((setup: AgentSetup) => agentGrants(this.graph, setup, "root"));
  private readonly asMember = cached((setup: AgentSetup) => agentGrants(this.graph, setup, "member"));
  private readonly sessions = cached((_setup: SessionSetup) => new Map<string, Access>());
  private readonly pins = new Map<string, Access>();

  constructor(private readonly graph: Graph) {}

  readonly access = cached((subject: Subject): Access => {
    if (subject.kind === "session") return this.session(subject);
    const self = this.source("self", [], this.own(subject));
    if (subject.kind === "agent") return { sources: [self, ...subject.setup.members.map((it) => this.member(it, []))] };
    const agent = subject.agent ? this.pinned(subject.agent, "agent").sources : [];
    return { sources: [self, ...agent, ...this.surroundings(subject.run)] };
  });

  pinned(pin: Pin, role: "agent" | "member"): Access {
    return memo(this.pins, JSON.stringify([role, pin.agent, pin.version]), () => {
      if (role === "member") return { sources: [this.member(pin, [])] };
      const setup = this.graph.agentAt(pin)?.setup;
      const root = { ...this.source(role, [pin.agent], setup ? this.asRoot(setup) : this.missing(pin)), pin };
      return { sources: [root, ...(setup?.members ?? []).map((member) => this.member(member, root.path))] };
    });
  }

  private source(role: Source["role"], path: Key[], grants: Grants): Source {
    return { ...grants, role, path, via: path.map((key) => this.graph.nameOf(key)) };
  }

  private member(pin: Member, above: Key[], setup = pin.snapshot ?? this.graph.agentAt(pin)?.setup): Source {
    return { ...this.source("member", [...above, pin.agent], setup ? this.asMember(setup) : this.missing(pin)), pin };
  }

  /** A deleted agent cannot run. Two unread versions are told apart, so that moving from one to the other is a gain. */
  private missing({ agent, version }: Pin): Grants {
    if (this.graph.endOf({ kind: "agent", key: agent }) === "deleted") return NO_GRANTS;
    const grants = unknownGrants({ version: isUnknownKey(agent) ? "pending" : "unread" });
    return { ...NO_GRANTS, grants: grants.map((grant) => ({ ...grant, target: `version ${version}` })) };
  }

  private object(role: "environment" | "vault", key: Key, field: string): Source {
    const node = this.graph.get(key);
    if (node) return this.source(role, [key], this.own(node));
    if (this.graph.endOf({ kind: role, key })) return this.source(role, [key], NO_GRANTS);
    const grants = unknownGrants({ [field]: isUnknownKey(key) ? "pending" : "unread" });
    return this.source(role, [key], { ...NO_GRANTS, grants });
  }

  /** An archived vault still counts: the vendor does not say that its credentials go with it. */
  private surroundings({ environment, vaults }: RunSetup): Source[] {
    return [
      ...(environment ? [this.object("environment", environment, "config")] : []),
      ...vaults.flatMap((vault) => [
        this.object("vault", vault, "credentials"),
        ...this.graph.credentialsIn(vault).map((it) => this.source("credential", [vault, it.key], this.own(it))),
      ]),
    ];
  }

  private session(session: SessionNode): Access {
    const { agent, agentName, snapshot, showsRoster, run } = session.setup;
    const roster = showsRoster ? snapshot : this.graph.agentAt(agent)?.setup;
    // An environment has no versions, and `latest` names none. What they were when the session began is known only if
    // they have not changed since.
    const unversioned = (roster?.members ?? []).filter((it) => !it.snapshot && typeof it.version !== "number");
    const changed = [run.environment ?? "", ...unversioned.map((it) => it.agent)].filter(
      (key) => !(Date.parse(this.graph.get(key)?.updatedAt ?? "") <= Date.parse(session.createdAt)),
    );

    return memo(this.sessions(session.setup), JSON.stringify(changed), () => {
      // A session keeps its copy of a member that is deleted later, whose tools can then no longer be read.
      const isLost = ({ role, pin }: Source): boolean =>
        role === "member" &&
        !(pin as Member).snapshot &&
        this.graph.endOf({ kind: "agent", key: pin!.agent }) === "deleted";
      const own = this.asRoot(snapshot);
      const root: Grants = {
        capabilities: { ...own.capabilities, ...(roster?.capabilities.delegate && { delegate: "allow" }) },
        grants: [...own.grants, ...(roster ? [] : unread("multiagent").grants)],
      };
      const sources = [
        this.source("self", [], this.own(session)),
        { ...this.source("agent", [agent.agent], root), pin: agent },
        ...(roster?.members ?? []).map((member) => this.member(member, [agent.agent])),
        // A patch of the snapshot is not known to reach the child threads of `self`, so they count at the pinned version.
        ...(roster && delegatesToSelf(roster) ? [this.member(agent, [agent.agent])] : []),
        ...this.surroundings(run),
      ].map((source): Source => {
        const via = source.pin && !this.graph.get(agent.agent) ? [agentName, ...source.via.slice(1)] : source.via;
        const isUnversioned = source.role === "environment" || unversioned.includes(source.pin as Member);
        const isUnknown = isLost(source) || (isUnversioned && changed.includes(source.path.at(-1) ?? ""));
        return { ...source, via, ...(isUnknown && unread(source.pin ? "version" : "config")) };
      });
      return { sources };
    });
  }
}

/** The highest level that any source gives a capability, with the first source that does. */
export function levelIn({ sources }: Access, name: string): { level: Level; source?: Source } {
  return sources.reduce<{ level: Level; source?: Source }>(
    (best, source) => {
      const level = capabilityLevel(source.capabilities, name);
      return isGain({ name, from: best.level, to: level }) ? { level, source } : best;
    },
    { level: "off" },
  );
}

/** All sources as one. `deny` marks an exception that stands under every source's `*`. */
export const combined = cached((access: Access): Grants => {
  const names = new Set(access.sources.flatMap(({ capabilities }) => Object.keys(capabilities)));
  const levels = [...names].sort().map((name) => [name, levelIn(access, name).level.replace("off", "deny")]);
  return {
    capabilities: Object.fromEntries(levels) as Capabilities,
    grants: access.sources.flatMap(({ grants }) => grants),
  };
});

/** The fields whose being unknown leaves each part of access unknown. */
const PARTS = {
  capabilities: ["tools", "mcpServers", "multiagent", "agent", "version"],
  secrets: ["vaultIds", "credentials", "auth", "resources", "environmentVariables"],
  data: ["resources", "config"],
  network: ["environmentId", "config", "tunnelId", "tools", "mcpServers", "multiagent", "agent", "version"],
  autonomy: ["schedule", "paused", "budget"],
};
export type Part = keyof typeof PARTS;
export const ACCESS_PARTS = Object.keys(PARTS) as Part[];

/** The sources that leave a part of access unknown, so that it counts as the most. */
export function unknownSources({ sources }: Access, part: Part): Source[] {
  return sources.filter(({ grants }) => grants.some((it) => it.code === "unknown" && PARTS[part].includes(it.field)));
}

/** What the agents of `access` may do that those of `other` may not: tools, servers, skills, and what is unknown. */
export function toolsBeyond(access: Access, other: Access): GrantChange[] {
  const tools = ({ sources }: Access): Grants => {
    const { capabilities, grants } = combined({ sources: sources.filter((it) => it.pin ?? it.role === "self") });
    const counts = ({ code, field }: Grants["grants"][number]): boolean =>
      ["server", "skill", "raw-tool"].includes(code) || (code === "unknown" && PARTS.capabilities.includes(field));
    return { capabilities, grants: grants.filter(counts) };
  };
  return diffGrants(tools(other), tools(access)).filter(({ direction }) => direction === "gain");
}
