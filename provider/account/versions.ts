// The one reader of agents' versions. A version never changes, so each is requested once in a reader's life.

import { type AgentVersion, Graph } from "../access/graph";
import { type AgentNode, type Node, type Pin, pinsOf } from "../access/nodes";
import { path } from "../api/request";
import { asUserError, UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { cached, memo } from "../core/memo";
import { agent } from "../kinds/agent";
import type { Observed } from "../kinds/kind";
import { liveNode } from "../kinds/node";
import { parseObject } from "../kinds/observe";
import type { Account } from "./account";
import { mapInParallel } from "./parallel";

/** A part of the account that could not be read. */
export interface Unread {
  part: string;
  reason: string;
}

/** What could be read, and what could not. */
export interface PartialGraph {
  graph: Graph;
  unread: Unread[];
}

/** Gives the node of an agent that was read. Many pins name one version, which is parsed once. */
export const agentNodeOf = cached((live: Observed) => liveNode(agent, live) as AgentNode);

export class AgentVersions {
  /** Each agent by its id, as it was last read. */
  readonly lastRead = new Map<string, Observed>();
  /** The agents whose ids answered 404. */
  readonly deleted = new Set<string>();
  /** These two are keyed by `<version> <id>`. */
  private readonly loaded = new Map<string, Observed>();
  private readonly requests = new Map<string, Promise<Observed>>();
  private readonly newest = new Map<string, Promise<Observed | undefined>>();
  private readonly listings = new Map<string, Promise<Observed[]>>();

  constructor(private readonly account: Account) {}

  /** Takes in an agent that the caller has read or written, as its newest version. */
  remember(live: Observed): void {
    this.lastRead.set(live.id, live);
    this.newest.set(live.id, Promise.resolve(live));
    this.loaded.set(`${live.computed.version} ${live.id}`, live);
  }

  /** Call this when agents may have got new versions since they were read. */
  forgetNewest(): void {
    this.newest.clear();
  }

  /** Gives one version of an agent. It throws if there is none. */
  async at({ agent: id, version }: AgentVersion): Promise<Observed> {
    const key = `${version} ${id}`;
    const read = async (): Promise<Observed> => {
      const live = await this.account.getOrThrow(agent, { id, spec: {} }, version);
      if (live.computed.version === version) return memo(this.loaded, key, () => live);
      throw new UserError("The service answered with another version. Check qoder:baseUrl.");
    };
    return this.loaded.get(key) ?? shared(this.requests, key, read);
  }

  /** Gives the spec of a version that is in a graph from `graphOf`, and so has been read. */
  readonly specAt = ({ agent: id, version }: AgentVersion): Spec => this.loaded.get(`${version} ${id}`)!.spec;

  /** Gives a pinned version as a graph takes it: only pins lead to it. */
  async nodeAt(pin: AgentVersion): Promise<AgentNode> {
    return { ...agentNodeOf(await this.at(pin)), superseded: true };
  }

  /** Reads an agent's newest version, even if it was read before. It gives undefined for an agent that is deleted. */
  async readNewest(id: string): Promise<Observed | undefined> {
    const live = await this.account.get(agent, { id, spec: {} });
    if (live) this.remember(live);
    else this.deleted.add(id);
    return live;
  }

  /** Lists every version of an agent, oldest first. */
  list(id: string): Promise<Observed[]> {
    return shared(this.listings, id, async () => {
      const replies = await this.account.api.list(path`/agents/${id}/versions`);
      const versions = replies.map((reply) => parseObject(agent, reply));
      return versions.sort((a, b) => (a.computed.version ?? 0) - (b.computed.version ?? 0));
    });
  }

  /** Gives the graph of these nodes, with the pinned and the newest version of each agent that they can run. */
  async graphOf(nodes: Node[]): Promise<PartialGraph> {
    const unread = new Map<string, Unread>();
    const readPins = async (owners: Node[]): Promise<AgentNode[]> => {
      const pins = new Map(owners.flatMap(pinsOf).map((pin) => [`version ${pin.version} of agent ${pin.agent}`, pin]));
      const found = await mapInParallel([...pins], async ([part, pin]) => {
        const read = await this.pinnedAndNewest(pin).catch(asUserError);
        if (!(read instanceof UserError)) return read;
        unread.set(part, { part, reason: read.message });
        return [];
      });
      return found.flat();
    };

    // Only the root delegates, so the rosters of an agent's members are not read.
    const live = nodes.filter(({ ended }) => !ended);
    const roots = await readPins(live.filter(({ kind }) => kind !== "agent"));
    const members = await readPins([...live.filter(({ kind }) => kind === "agent"), ...roots]);
    const graph = new Graph([...roots, ...members, ...nodes], unread.size === 0 ? ["agent"] : []);
    return { graph, unread: [...unread.values()] };
  }

  /** Gives neither version if the agent is deleted. */
  private async pinnedAndNewest({ agent: id, version }: Pin): Promise<AgentNode[]> {
    // A listing misses what is created while it is read, so an agent counts as deleted only after a 404 by its id.
    const live = await shared(this.newest, id, () => this.readNewest(id));
    if (!live) return [];
    const newest = agentNodeOf(live);
    if (typeof version !== "number" || version === newest.version) return [newest];
    return [await this.nodeAt({ agent: id, version }), newest];
  }
}

/** Shares one read among its callers. A read that failed is tried again by the next caller. */
const shared = <T>(reads: Map<string, Promise<T>>, key: string, read: () => Promise<T>): Promise<T> =>
  memo(reads, key, () =>
    read().catch((error: unknown) => {
      reads.delete(key);
      throw error;
    }),
  );
