// A node is an object of an account, reduced to its grants. It contains no secret value, and of a URL only the host.

import type { Grant, GrantCode } from "./grants";
import type { Capabilities } from "./tools/capabilities";

/** An object's id or, while a plan does not know the id, a placeholder such as the URN. */
export type Key = string;

/**
 * Why a field's value is missing.
 * - `pending`: it is not known until the apply.
 * - `secret`: it is hidden. Two graphs that both say so are taken to have the same value.
 * - `secret-changed`: it is hidden, and differs from the value in the earlier graph.
 * - `was-secret`: it differs from the value in the earlier graph, which is hidden.
 * - `unread`: it was not read, or could not be.
 */
export type UnknownReason = "pending" | "secret" | "secret-changed" | "was-secret" | "unread";

/** The fields that are not known, by their names in the spec. Each counts as granting the most that it could. */
export type UnknownFields = Readonly<Record<string, UnknownReason>>;

/** What the caller knows of an object besides its spec. */
export interface Identity {
  key: Key;
  /** What reports call it. It must not be secret. */
  name: string;
  /** The stack that its ownership marker names. */
  managedBy?: string;
  ended?: "archived" | "deleted";
  /** RFC 3339. Leave it out for an object that a plan changes. */
  updatedAt?: string;
  /** The reason for each field that is not known. Without an entry, an unknown value in the spec is `pending`. */
  unknown?: UnknownFields;
}

/** A kind ignores the facts that do not apply to it. */
export interface NodeFacts extends Identity {
  /** An agent's version. Leave it out for a version that a plan is yet to write. */
  version?: number;
  /** The node is an earlier version of an agent, which only pins reach. */
  superseded?: boolean;
  /** The keys of the stack's agents that the object's pins move along with. */
  follows?: readonly Key[];
  /** An agent's capabilities, for a spec whose tools are secret. */
  capabilities?: Capabilities;
  /** The URLs of a deployment's repositories that are known to have no token. Any other counts as having one. */
  tokenless?: readonly string[];
  secretHosts?: AgentSetup["secretHosts"];
}

/** A grant whose target is another object has no `name`, and takes that object's name from the graph. */
export type NodeGrant = Omit<Grant, "name"> & { name?: string };

/** A reference to one version of an agent. */
export interface Pin {
  agent: Key;
  /** `latest` moves with the agent for good. `current` is the version that a plan leaves, whose number is not known. */
  version: number | "latest" | "current";
  /** The program moves it along with an agent of the same stack, so it is judged only by what the move grants. */
  follows?: boolean;
}

export interface Member extends Pin {
  /** The member's own tools, where a session's snapshot embeds them. */
  snapshot?: AgentSetup;
}

/** What one version of an agent, or a session's copy of one, grants. */
export interface AgentSetup {
  capabilities: Capabilities;
  grants: NodeGrant[];
  /** The other agents on its roster. */
  members: Member[];
  /** The id of its model, and then that of its advisor's. */
  models?: string[];
  /** By name, the host of each MCP server whose URL is secret. Rules are judged by these, and no report prints them. */
  secretHosts?: Record<string, string>;
}

interface Labelled {
  /** Its metadata, by which rules select it. No report prints the values. */
  labels?: unknown;
}

export interface AgentNode extends Identity, Labelled, Pick<NodeFacts, "version" | "superseded"> {
  kind: "agent";
  setup: AgentSetup;
  /** The toolsets with a restriction only in `default_config`, as `built-in` or `mcp:<server>`. Only a reply shows them. */
  ineffective: string[];
}

export interface DeploymentNode extends Identity, Labelled {
  kind: "deployment";
  agent?: Pin;
  schedule?: { expression: string; timezone: string };
  paused: boolean;
  /** Its runs are graded. */
  hasRubric?: boolean;
  grants: NodeGrant[];
}

/** Equal sessions share one of these. */
export interface SessionSetup {
  agent: Pin;
  agentName: string;
  snapshot: AgentSetup;
  /** Without it, the roster is that of the agent's pinned version. */
  showsRoster: boolean;
  /** What the session hands its agent to work with. */
  grants: NodeGrant[];
}

export interface SessionNode extends Identity {
  kind: "session";
  /** RFC 3339. */
  createdAt: string;
  /** The deployment that started it. */
  deployment?: Key;
  setup: SessionSetup;
}

export interface EnvironmentNode extends Identity {
  kind: "environment";
  grants: NodeGrant[];
}

export interface CredentialNode extends Identity {
  kind: "credential";
  vault: Key;
  grants: NodeGrant[];
}

/** An object that grants nothing itself. A vault whose credentials were not read has `unknown.credentials`. */
export interface PlainNode extends Identity {
  kind: "vault" | "memoryStore" | "memory" | "file" | "skill";
  /** A vault's name in Qoder. In a plan, `name` is that of the resource. */
  displayName?: string;
}

export type Node = AgentNode | DeploymentNode | SessionNode | EnvironmentNode | CredentialNode | PlainNode;
export type NodeKind = Node["kind"];

/** What can run. */
export type Subject = AgentNode | DeploymentNode | SessionNode;

export interface NodeReference {
  kind: NodeKind;
  key: Key;
}

/** Gives the grants that a node was built with. A plain node has none. */
export function storedGrants(node: Node): NodeGrant[] | undefined {
  return "setup" in node ? node.setup.grants : "grants" in node ? node.grants : undefined;
}

export const targetsOf = (grants: NodeGrant[], code: GrantCode): Key[] =>
  grants.filter((grant) => grant.code === code).map(({ target }) => target);

export const delegatesToSelf = ({ grants }: AgentSetup): boolean => targetsOf(grants, "member").includes("self");

/** Gives the versions of agents that a node names. */
export function pinsOf(node: Node): Pin[] {
  if (node.kind === "agent") return node.setup.members;
  if (node.kind === "deployment") return node.agent ? [node.agent] : [];
  return node.kind === "session" ? [node.setup.agent, ...node.setup.snapshot.members] : [];
}

/** Gives the objects of the account that a node names. */
export function referencesOf(node: Node): NodeReference[] {
  if (node.kind === "credential") return [{ kind: "vault", key: node.vault }];
  const grants = [...(node.kind === "session" ? node.setup.snapshot.grants : []), ...(storedGrants(node) ?? [])];
  const others = grants.flatMap(({ code, type, target: key, value }): NodeReference[] => {
    // The vendor's own skills are not the account's.
    if (code === "environment" || code === "vault" || (code === "skill" && value !== "qoder"))
      return [{ kind: code, key }];
    return code === "mount" && (type === "file" || type === "memoryStore") ? [{ kind: type, key }] : [];
  });
  return [...pinsOf(node).map(({ agent }): NodeReference => ({ kind: "agent", key: agent })), ...others];
}
