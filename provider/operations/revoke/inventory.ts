// Reads what can run: agents, deployments, live sessions, and the versions that they pin. Nothing here writes.

import { Account } from "../../account/account";
import { GraphReader, nodeOf, readVersionNode, type Unread } from "../../account/graph";
import { mapInParallel } from "../../account/parallel";
import type { QoderClient } from "../../api/client";
import { agent } from "../../kinds/agent";
import { deployment } from "../../kinds/deployment";
import type { Observed } from "../../kinds/kind";
import { liveSessionNode, type Session } from "../../kinds/session/parse";
import { Graph, type Node, type Pin } from "../../model/access";
import type { AgentNode, DeploymentNode, SessionNode, SessionSetup } from "../../model/access/nodes";
import { pinsOf } from "../../model/access/nodes";
import { asUserError, UserError } from "../../model/errors";
import type { JsonObject } from "../../model/json";
import { memo } from "../../model/memo";

export interface Reading {
  graph: Graph;
  unread: Unread[];
}

/** Unlike a `GraphReader`, it lasts for a whole revocation, and takes in each agent that is read again after a write. */
export class Inventory {
  /** Each agent by its id, as it was last read. */
  readonly agents = new Map<string, Observed>();
  /** The agents that something names, and whose ids answer 404. */
  readonly deleted = new Set<string>();
  private readonly account: Account;
  private readonly newest = new Map<string, Promise<AgentNode | undefined>>();
  /** A version never changes, so each is requested once. */
  private readonly versions = new Map<string, Promise<AgentNode>>();
  /** Sessions with equal settings are parsed once. */
  private readonly setups = new Map<string, SessionSetup>();

  constructor(api: QoderClient) {
    this.account = new Account(api);
  }

  /** Lists the account again. It fails only if the agents cannot be listed. */
  async readAll(onProgress?: (count: number) => void): Promise<Reading> {
    this.newest.clear();
    const reader = new GraphReader(this.account.api, onProgress);
    const { nodes, failures } = await reader.list([agent, deployment], (node, live) => {
      if (node.kind === "agent") this.remember(live, node);
    });
    const failure = failures.get("agent");
    if (failure) throw failure;
    const { graph, unread } = await this.withPinned(nodes);
    return { graph, unread: [...reader.unread, ...unread] };
  }

  /** Reads an agent again. It gives undefined for one that is deleted. */
  async readAgent(id: string): Promise<{ node: AgentNode; reply: JsonObject } | undefined> {
    const live = await this.account.get(agent, { id, spec: {} });
    if (!live) this.deleted.add(id);
    return live && { node: this.remember(live), reply: live.reply! };
  }

  async readDeployment(id: string): Promise<DeploymentNode | undefined> {
    const live = await this.account.get(deployment, { id, spec: {} });
    return live && !live.archived ? (nodeOf(deployment, live) as DeploymentNode) : undefined;
  }

  sessionNode(session: Session): SessionNode {
    return liveSessionNode(session, this.setups);
  }

  /** Gives the graph of one node and the agents that it can run. It fails if one of them cannot be read. */
  async graphOf(node: Node): Promise<Graph> {
    const { graph, unread } = await this.withPinned([node]);
    if (unread[0]) throw new UserError(unread[0].reason);
    return graph;
  }

  /** Adds the pinned and the newest version of each agent that these nodes can run. */
  private async withPinned(nodes: Node[]): Promise<Reading> {
    const unread = new Map<string, Unread>();
    const readPins = async (holders: Node[]): Promise<AgentNode[]> => {
      const pins = new Map(holders.flatMap(pinsOf).map((pin) => [`version ${pin.version} of agent ${pin.agent}`, pin]));
      const found = await mapInParallel([...pins], async ([part, pin]) => {
        const read = await this.readPin(pin).catch(asUserError);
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

  /** Gives the pinned version and the newest, or neither if the agent is deleted. */
  private async readPin({ agent: id, version }: Pin): Promise<AgentNode[]> {
    // A listing misses what is created while it is read, so an agent counts as deleted only after a 404 by its id.
    const newest = await once(this.newest, id, async () => (await this.readAgent(id))?.node);
    if (!newest) return [];
    if (typeof version !== "number" || version === newest.version) return [newest];
    const read = (): Promise<AgentNode> => readVersionNode(this.account, { agent: id, version });
    return [{ ...(await once(this.versions, `${version} ${id}`, read)), superseded: true }, newest];
  }

  private remember(live: Observed, node = nodeOf(agent, live) as AgentNode): AgentNode {
    this.agents.set(node.key, live);
    this.newest.set(node.key, Promise.resolve(node));
    this.versions.set(`${node.version} ${node.key}`, Promise.resolve(node));
    return node;
  }
}

/** Shares one read among its callers. A read that failed is tried again by the next caller. */
const once = <T>(reads: Map<string, Promise<T>>, key: string, read: () => Promise<T>): Promise<T> =>
  memo(reads, key, () =>
    read().catch((error: unknown) => {
      reads.delete(key);
      throw error;
    }),
  );
