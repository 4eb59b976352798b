// Reads an account, or what a part of one refers to, into an access graph. Nothing here writes.

import { type AgentVersion, Graph, type Node, type NodeKind, referencesOf } from "../access";
import { isUnknownKey } from "../access/graph";
import type { NodeReference, SessionSetup } from "../access/nodes";
import type { QoderClient } from "../api/client";
import { asUserError, UserError } from "../core/errors";
import type { JsonObject } from "../core/json";
import { memo } from "../core/memo";
import { kinds } from "../kinds";
import { credential } from "../kinds/credential";
import type { Kind, Observed } from "../kinds/kind";
import { liveNode } from "../kinds/node";
import { isFreshScratch, parseObject } from "../kinds/observe";
import { isLive, liveSessionNode } from "../kinds/session/parse";
import { Account, withArchived } from "./account";
import { listAhead } from "./listing";
import { mapInParallel } from "./parallel";
import { sessionPages } from "./sessions";
import type { Unread } from "./versions";

export type { Unread };

interface Listing {
  nodes: Node[];
  failures: Map<NodeKind, UserError>;
}

/** The kinds that have a collection of their own. */
const TOP_LEVEL = kinds.filter((kind) => !kind.remote.parent);

/**
 * Each object, pinned version and vault's credentials is requested once in a reader's life, so make a new reader to
 * read the account again. What cannot be read counts in the graph as granting the most, and is named in `unread`.
 */
export class GraphReader {
  readonly unread: Unread[] = [];
  /** The kinds whose listing failed. */
  readonly unlisted = new Set<NodeKind>();
  private readonly account: Account;
  private readonly reads = new Map<string, Promise<Node[] | undefined>>();
  private count = 0;

  /** `onProgress` gets the number of objects read so far. With `skipScratch`, listings leave out the scratch objects of the last hour. */
  constructor(
    private readonly api: QoderClient,
    private readonly onProgress: (count: number) => void = () => undefined,
    private readonly options: { skipScratch?: boolean } = {},
  ) {
    this.account = new Account(api);
  }

  /** Every object and live session, with all that their access depends on. It fails if no collection can be read. */
  async readAccount(): Promise<Graph> {
    const { nodes, failures } = await this.list(TOP_LEVEL);
    const listed = TOP_LEVEL.map(({ node }) => node.kind).filter((kind) => !failures.has(kind));
    if (listed.length === 0 && failures.has("session")) throw new UserError(this.unread[0]!.reason);

    // A listing misses what is created while it is read, so an object counts as deleted only after a 404 by its id.
    const unproven = new Set<NodeKind>();
    const tried = new Set<string>();
    let graph = new Graph(nodes);
    for (;;) {
      const missing = missingReferences(graph, listed).filter(({ key }) => !tried.has(key));
      if (missing.length === 0) break;
      const found = await mapInParallel(missing, async (reference) => {
        const read = await this.readObject(reference);
        tried.add(reference.key);
        if (!read) unproven.add(reference.kind);
        return read ?? [];
      });
      graph = graph.with(found.flat());
    }
    const proven = listed.filter((kind) => !unproven.has(kind));
    return this.withCredentials(await this.withVersions(new Graph(graph.nodes(), proven)));
  }

  /** Lists the live sessions and the objects of these kinds. A listing that fails keeps the pages that it had. */
  async list(
    wanted: Kind[],
    onObject?: (node: Node, live: Observed) => void,
    { withSessions = true } = {},
  ): Promise<Listing> {
    const nodes = new Map<string, Node>();
    const failures: Listing["failures"] = new Map();
    const collect = async (kind: NodeKind, noun: string, pages: AsyncIterable<Node[]>): Promise<void> => {
      try {
        for await (const page of pages) for (const node of this.counted(page)) nodes.set(node.key, node);
      } catch (error) {
        this.unlisted.add(kind);
        failures.set(kind, this.noteUnread(`the ${noun}s`, error));
      }
    };
    await Promise.all([
      ...(withSessions ? [collect("session", "session", this.sessionNodes())] : []),
      ...wanted.map((kind) => collect(kind.node.kind, kind.noun, this.objectNodes(kind, onObject))),
    ]);
    return { nodes: [...nodes.values()], failures };
  }

  /**
   * Adds what the access of the graph's subjects depends on: their environments and vaults, those vaults' credentials,
   * and pinned versions. A node that the graph has is never replaced by the live one, so desired objects stay.
   */
  async complete(graph: Graph, wanted: readonly NodeKind[] = ["environment", "vault"]): Promise<Graph> {
    const found = await mapInParallel(missingReferences(graph, wanted), (it) => this.readObject(it));
    return this.withCredentials(await this.withVersions(graph.with(found.flatMap((nodes) => nodes ?? []))));
  }

  /** Adds the credentials of the live vaults that nothing mounts. */
  withEveryCredential(graph: Graph): Promise<Graph> {
    const live = graph.nodes().filter(({ ended }) => !ended);
    return this.withCredentials(graph, live);
  }

  private async *objectNodes(kind: Kind, onObject?: (node: Node, live: Observed) => void): AsyncGenerator<Node[]> {
    for await (const { items } of listAhead(this.api, kind.remote.collection({}), withArchived(kind))) {
      yield items
        .filter((reply) => this.isWanted(reply))
        .map((reply) => {
          const live = parseObject(kind, reply);
          const node = liveNode(kind, live);
          onObject?.(node, live);
          return node;
        });
    }
  }

  private async *sessionNodes(): AsyncGenerator<Node[]> {
    const shared = new Map<string, SessionSetup>();
    for await (const sessions of sessionPages(this.api)) {
      yield sessions
        .filter((it) => isLive(it) && this.isWanted(it.reply))
        .map((session) => liveSessionNode(session, shared));
    }
  }

  private isWanted(reply: JsonObject): boolean {
    return !(this.options.skipScratch && isFreshScratch(reply));
  }

  /** An empty list means a 404. */
  private readObject({ kind: nodeKind, key: id }: NodeReference): Promise<Node[] | undefined> {
    const kind = TOP_LEVEL.find(({ node }) => node.kind === nodeKind)!;
    return this.once(`object ${id}`, `the ${kind.noun} ${id}`, async () => {
      const live = await this.account.get(kind, { id, spec: {} });
      return live ? [liveNode(kind, live)] : [];
    });
  }

  private readVersion(pin: AgentVersion, name: string): Promise<Node[] | undefined> {
    const part = `version ${pin.version} of agent ${name}`;
    return this.once(`version ${pin.version} ${pin.agent}`, part, async () => [
      await this.account.agentVersions.nodeAt(pin),
    ]);
  }

  private readCredentials({ key: vaultId, name }: Node): Promise<Node[] | undefined> {
    return this.once(`credentials ${vaultId}`, `the credentials of vault ${name}`, async () =>
      (await this.account.list(credential, undefined, { vaultId })).map((live) => liveNode(credential, live)),
    );
  }

  /** Adds the pinned versions. One of those may have a roster that pins others. */
  async withVersions(graph: Graph): Promise<Graph> {
    const read = await mapInParallel(graph.missingVersions(), (it) => this.readVersion(it, graph.nameOf(it.agent)));
    const found = read.flatMap((nodes) => nodes ?? []);
    return found.length > 0 ? this.withVersions(graph.with(found)) : graph;
  }

  /** By default it reads the credentials of the vaults that something mounts. */
  private async withCredentials(
    graph: Graph,
    among = subjectsReferences(graph).flatMap(({ key }) => graph.get(key) ?? []),
  ): Promise<Graph> {
    const vaults = among.filter(({ unknown }) => unknown?.credentials === "unread");
    const read = await mapInParallel(vaults, async (vault): Promise<Node[]> => {
      const credentials = await this.readCredentials(vault);
      return credentials ? [{ ...vault, unknown: {} }, ...credentials.filter(({ key }) => !graph.get(key))] : [];
    });
    return vaults.length > 0 ? graph.with(read.flat()) : graph;
  }

  private once(key: string, part: string, read: () => Promise<Node[]>): Promise<Node[] | undefined> {
    return memo(this.reads, key, () =>
      read().then(
        (nodes) => this.counted(nodes),
        (error: unknown) => void this.noteUnread(part, error),
      ),
    );
  }

  private noteUnread(part: string, error: unknown): UserError {
    const failure = asUserError(error);
    this.unread.push({ part, reason: failure.message });
    return failure;
  }

  private counted(nodes: Node[]): Node[] {
    this.onProgress((this.count += nodes.length));
    return nodes;
  }
}

/** What the graph's subjects name, each once. */
function subjectsReferences(graph: Graph): NodeReference[] {
  const references = new Map<string, NodeReference>();
  for (const subject of graph.distinctSubjects()) for (const it of referencesOf(subject)) references.set(it.key, it);
  return [...references.values()];
}

const missingReferences = (graph: Graph, wanted: readonly NodeKind[]): NodeReference[] =>
  subjectsReferences(graph).filter(
    (it) =>
      wanted.includes(it.kind) && it.key !== "" && !isUnknownKey(it.key) && !graph.get(it.key) && !graph.endOf(it),
  );
