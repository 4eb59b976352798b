import { isMasked } from "../core/fields";
import { UNKNOWN } from "../core/json";
import { memo } from "../core/memo";
import {
  type AgentNode,
  type CredentialNode,
  delegatesToSelf,
  type Key,
  type Node,
  type NodeKind,
  type NodeReference,
  type Pin,
  pinsOf,
  type Subject,
} from "./nodes";

export interface AgentVersion {
  agent: Key;
  version: number;
}

/** An account, or the part of one that was read. It never changes. */
export class Graph {
  private readonly current = new Map<Key, Node>();
  private readonly versions = new Map<string, AgentNode>();
  private readonly credentials = new Map<Key, CredentialNode[]>();

  /**
   * `listed` names the kinds of which every object is here, archived ones included. A missing object of such a kind was
   * deleted. Any other missing object was not read, and counts as granting the most.
   */
  constructor(
    readonly all: readonly Node[],
    readonly listed: readonly NodeKind[] = [],
  ) {
    for (const node of all) {
      if (node.kind === "agent" && node.version) this.versions.set(versionKey(node.key, node.version), node);
      if (node.kind === "credential" && !node.ended) memo(this.credentials, node.vault, () => []).push(node);
      if (node.kind !== "agent" || !node.superseded) this.current.set(node.key, node);
    }
  }

  /**
   * Gives the graph in which these nodes are added, or replace those with their keys. An agent's earlier version
   * stays for the pins that name it. To end an object, give its node with `ended`.
   */
  with(changed: readonly Node[]): Graph {
    if (changed.length === 0) return this;
    const replaced = new Set(changed.filter((node) => node.kind !== "agent" || !node.superseded).map(({ key }) => key));
    const kept = this.all.flatMap((node): Node | Node[] => {
      if (!replaced.has(node.key)) return node;
      return node.kind === "agent" ? [{ ...node, superseded: true }] : [];
    });
    return new Graph([...kept, ...changed], this.listed);
  }

  /** Lists every object, and each agent at its current version only. */
  nodes(): Node[] {
    return [...this.current.values()];
  }

  /** Lists what can run: agents first, then deployments, then sessions. */
  subjects(): Subject[] {
    const live = this.nodes().filter(({ ended }) => !ended);
    return (["agent", "deployment", "session"] as const).flatMap((kind) =>
      live.filter((node): node is Subject => node.kind === kind),
    );
  }

  /** Like `subjects`, but of the sessions that share a setup it lists only one. */
  distinctSubjects(): Subject[] {
    const distinct = new Map<object, Subject>();
    for (const subject of this.subjects()) distinct.set(subject.kind === "session" ? subject.setup : subject, subject);
    return [...distinct.values()];
  }

  get(key: Key): Node | undefined {
    return this.current.get(key);
  }

  /** Gives the object, unless it is archived or deleted. */
  live(key: Key): Node | undefined {
    const node = this.get(key);
    return node?.ended ? undefined : node;
  }

  agentAt({ agent, version }: Pin): AgentNode | undefined {
    const node = typeof version === "number" ? this.versions.get(versionKey(agent, version)) : this.get(agent);
    return node?.kind === "agent" ? node : undefined;
  }

  credentialsIn(vault: Key): readonly CredentialNode[] {
    return this.credentials.get(vault) ?? [];
  }

  /** Says how an object is known to have ended, if it has. */
  endOf({ kind, key }: NodeReference): Node["ended"] {
    const node = this.get(key);
    return node ? node.ended : this.listed.includes(kind) && !isUnknownKey(key) ? "deleted" : undefined;
  }

  nameOf(key: Key): string {
    return this.get(key)?.name ?? unreadName(key);
  }

  /**
   * Lists the pinned versions that access depends on and the graph lacks, each once. A version that was read may pin others,
   * so add what was read and ask again, until only those are left that could not be read.
   */
  missingVersions(): AgentVersion[] {
    const missing = new Map<string, AgentVersion>();
    const need = (pin: Pin): void => {
      const { agent, version } = pin;
      if (typeof version !== "number" || isUnknownKey(agent) || this.agentAt(pin)) return;
      if (this.endOf({ kind: "agent", key: agent }) === "deleted") return;
      missing.set(versionKey(agent, version), { agent, version });
    };
    const needWithRoster = (pin: Pin): void => [pin, ...(this.agentAt(pin)?.setup.members ?? [])].forEach(need);
    for (const subject of this.distinctSubjects()) {
      if (subject.kind === "agent") pinsOf(subject).forEach(need);
      else if (subject.kind === "deployment") pinsOf(subject).forEach(needWithRoster);
      else if (!subject.setup.showsRoster) needWithRoster(subject.setup.agent);
      else {
        const { agent, snapshot } = subject.setup;
        snapshot.members.filter((member) => !member.snapshot).forEach(need);
        if (delegatesToSelf(snapshot)) need(agent);
      }
    }
    return [...missing.values()];
  }
}

const versionKey = (agent: Key, version: number): string => `${version} ${agent}`;

/** Whether the key is in place of an id that is not known yet, or is secret. */
export const isUnknownKey = (key: Key): boolean => key.startsWith(UNKNOWN) || isMasked(key);

/** An object that was not read goes by its id. */
export function unreadName(key: Key): string {
  return key.startsWith(UNKNOWN) ? "(known after the apply)" : key;
}
