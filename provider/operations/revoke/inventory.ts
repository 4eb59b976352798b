// Reads what can run: agents, deployments, live sessions, and the versions that they pin. Nothing here writes.

import { Account } from "../../account/account";
import type { Unread } from "../../account/graph";
import { mapInParallel } from "../../account/parallel";
import { listAhead } from "../../account/read-ahead";
import { sessionPages } from "../../account/sessions";
import type { QoderClient } from "../../api/client";
import { path } from "../../api/path";
import { agent } from "../../kinds/agent";
import { deployment } from "../../kinds/deployment";
import { liveNode } from "../../kinds/node";
import { parseObject } from "../../kinds/observe";
import { isLive, liveSessionNode, type Session } from "../../kinds/session/parse";
import { Graph, type Node, type Pin } from "../../model/access";
import {
  type AgentNode,
  type DeploymentNode,
  pinsOf,
  type SessionNode,
  type SessionSetup,
} from "../../model/access/nodes";
import { UserError } from "../../model/errors";
import type { JsonObject } from "../../model/json";
import { memo } from "../../model/memo";
import { agentNodeOf } from "./plan";

const deploymentNodeOf = (reply: JsonObject): DeploymentNode =>
  liveNode(deployment, parseObject(deployment, reply)) as DeploymentNode;

export class Inventory {
  /** Each agent's reply, as it was last read. */
  readonly replies = new Map<string, JsonObject>();
  /** The agents that something names, and whose ids answer 404. */
  readonly deleted = new Set<string>();
  private readonly account: Account;
  private readonly newest = new Map<string, Promise<AgentNode | undefined>>();
  /** A version never changes, so each is requested once. */
  private readonly versions = new Map<string, Promise<AgentNode>>();
  /** Sessions with equal settings are parsed once. */
  private readonly setups = new Map<string, SessionSetup>();

  constructor(private readonly api: QoderClient) {
    this.account = new Account(api);
  }

  /** Lists the account anew. It fails only if the agents cannot be listed. */
  async readAll(onProgress: (count: number) => void): Promise<{ graph: Graph; unread: Unread[] }> {
    const nodes = new Map<string, Node>();
    const unread = new Map<string, Unread>();
    const add = (page: Node[]): void => {
      for (const node of page) nodes.set(node.key, node);
      onProgress(nodes.size);
    };
    const noting = (part: string) => (error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      unread.set(part, { part, reason: error.message });
    };
    const listAgents = async (): Promise<void> => {
      for await (const { items: page } of listAhead(this.api, "/agents", { include_archived: true })) {
        add(page.map((reply) => this.note(reply)));
      }
    };
    const listDeployments = async (): Promise<void> => {
      for await (const { items: page } of listAhead(this.api, "/deployments")) add(page.map(deploymentNodeOf));
    };
    const listSessions = async (): Promise<void> => {
      for await (const page of sessionPages(this.api)) add(page.filter(isLive).map((it) => this.sessionNode(it)));
    };

    this.newest.clear();
    await Promise.all([
      listAgents(),
      listDeployments().catch(noting("the deployments")),
      listSessions().catch(noting("the sessions")),
    ]);
    const graph = await this.graphOf([...nodes.values()], (pin, error) =>
      noting(`version ${pin.version} of agent ${pin.agent}`)(error),
    );
    return { graph, unread: [...unread.values()] };
  }

  /** Gives nothing for an agent that is deleted or archived. */
  async readAgent(id: string): Promise<{ node: AgentNode; reply: JsonObject } | undefined> {
    const { reply } = (await this.account.get(agent, { id, spec: {} })) ?? {};
    const node = reply && this.note(reply);
    return reply && node && !node.ended ? { node, reply } : undefined;
  }

  async readDeployment(id: string): Promise<DeploymentNode | undefined> {
    const live = await this.account.get(deployment, { id, spec: {} });
    return live && !live.archived ? (liveNode(deployment, live) as DeploymentNode) : undefined;
  }

  sessionNode(session: Session): SessionNode {
    return liveSessionNode(session, this.setups);
  }

  /** Every version of an agent. */
  async readHistory(id: string): Promise<AgentNode[]> {
    return (await this.api.list(path`/agents/${id}/versions`)).map(agentNodeOf);
  }

  /**
   * The graph of these nodes, and of the pinned and the newest version of each agent that they can run. A read that
   * fails is thrown, unless `onUnread` takes it.
   */
  async graphOf(nodes: Node[], onUnread?: (pin: Pin, error: unknown) => void): Promise<Graph> {
    const found = new Set<AgentNode>();
    const newest = new Set<AgentNode>();
    let isComplete = true;
    const load = async (pin: Pin): Promise<AgentNode[]> => {
      const current = await this.newestOf(pin.agent);
      if (!current) return [];
      newest.add(current);
      if (typeof pin.version !== "number" || pin.version === current.version) return [current];
      const pinned = await this.versionOf(pin.agent, pin.version);
      found.add(pinned);
      return [current, pinned];
    };
    const loadAll = async (pins: Pin[]): Promise<AgentNode[]> => {
      const distinct = [...new Map(pins.map((pin) => [`${pin.version} ${pin.agent}`, pin])).values()];
      const loaded = await mapInParallel(distinct, (pin) =>
        load(pin).catch((error: unknown) => {
          if (!onUnread) throw error;
          onUnread(pin, error);
          isComplete = false;
          return [];
        }),
      );
      return loaded.flat();
    };

    // Only the root delegates, so the rosters of an agent's members are not read.
    const live = nodes.filter(({ ended }) => !ended);
    const roots = await loadAll(live.filter(({ kind }) => kind !== "agent").flatMap(pinsOf));
    await loadAll([...live.filter(({ kind }) => kind === "agent"), ...roots].flatMap(pinsOf));
    const earlier = [...found].map((node) => ({ ...node, superseded: true }));
    return new Graph([...earlier, ...newest, ...nodes], isComplete ? ["agent"] : []);
  }

  private note(reply: JsonObject): AgentNode {
    const node = agentNodeOf(reply);
    this.replies.set(node.key, reply);
    this.newest.set(node.key, Promise.resolve(node));
    this.versions.set(`${node.version} ${node.key}`, Promise.resolve(node));
    return node;
  }

  /** A listing misses what is created while it is read, so an agent counts as deleted only after a 404 by its id. */
  private newestOf(id: string): Promise<AgentNode | undefined> {
    return once(this.newest, id, async () => {
      const { reply } = (await this.account.get(agent, { id, spec: {} })) ?? {};
      if (!reply) this.deleted.add(id);
      return reply && this.note(reply);
    });
  }

  private versionOf(id: string, version: number): Promise<AgentNode> {
    return once(this.versions, `${version} ${id}`, async () => {
      const node = agentNodeOf((await this.account.getOrThrow(agent, { id, spec: {} }, version)).reply!);
      if (node.version === version) return node;
      throw new UserError("The service answered with another version. Check qoder:baseUrl.");
    });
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
