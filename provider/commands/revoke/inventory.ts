// Reads what can run: agents, deployments, live sessions, and the versions that they pin. Nothing here writes.

import type { Graph, Node } from "../../access";
import type { DeploymentNode, SessionNode, SessionSetup } from "../../access/nodes";
import { Account } from "../../account/account";
import { GraphReader } from "../../account/graph";
import type { AgentVersions, PartialGraph } from "../../account/versions";
import type { QoderClient } from "../../api/client";
import { UserError } from "../../core/errors";
import { agent } from "../../kinds/agent";
import { deployment } from "../../kinds/deployment";
import { liveNode } from "../../kinds/node";
import { liveSessionNode, type Session } from "../../kinds/session/parse";

/** It lasts for a whole revocation, during which the account is listed several times. */
export class Inventory {
  readonly versions: AgentVersions;
  private readonly account: Account;
  /** Sessions with equal settings are parsed once. */
  private readonly setups = new Map<string, SessionSetup>();

  constructor(api: QoderClient) {
    this.account = new Account(api);
    this.versions = this.account.agentVersions;
  }

  /** Lists the account again. It fails only if the agents cannot be listed. */
  async readAll(onProgress?: (count: number) => void): Promise<PartialGraph> {
    this.versions.forgetNewest();
    const reader = new GraphReader(this.account.api, onProgress);
    const { nodes, failures } = await reader.list([agent, deployment], (node, live) => {
      if (node.kind === "agent") this.versions.remember(live);
    });
    const failure = failures.get("agent");
    if (failure) throw failure;
    const { graph, unread } = await this.versions.graphOf(nodes);
    return { graph, unread: [...reader.unread, ...unread] };
  }

  async readDeployment(id: string): Promise<DeploymentNode | undefined> {
    const live = await this.account.get(deployment, { id, spec: {} });
    return live && !live.archived ? (liveNode(deployment, live) as DeploymentNode) : undefined;
  }

  sessionNode(session: Session): SessionNode {
    return liveSessionNode(session, this.setups);
  }

  /** Gives the graph of one node and the agents that it can run. It fails if one of them cannot be read. */
  async graphOf(node: Node): Promise<Graph> {
    const { graph, unread } = await this.versions.graphOf([node]);
    if (unread[0]) throw new UserError(unread[0].reason);
    return graph;
  }
}
