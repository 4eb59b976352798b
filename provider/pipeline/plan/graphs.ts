// Builds the access graphs that a plan is judged by.
import { compareGraphs, Graph, type Key, type Node, referencesOf } from "../../access";
import { type NodeGrant, storedGrants } from "../../access/nodes";
import type { GraphReader } from "../../account/graph";
import { isMasked, MASK } from "../../core/fields";
import { agent } from "../../kinds/agent";
import { deployment } from "../../kinds/deployment";
import { affects } from "./effects";
import type { PlannedObject } from "./objects";

/** Access as it is now, and as the apply leaves it. An object that the plan creates is keyed by its URN. */
export interface AccessGraphs {
  before: Graph;
  after: Graph;
}

/** All that a plan does to one account, or to several. */
export interface Footprint {
  objects: PlannedObject[];
  /** The live objects that it archives or deletes. */
  ended: Node[];
}

/** `known` is what was read of the account. The stack's own nodes take the place of those that it has. */
export function graphsOf({ objects, ended }: Footprint, known = new Graph([])): AccessGraphs {
  // A vault keeps the note of whether its credentials were listed.
  const withReads = (node: Node): Node =>
    node.kind === "vault" ? { ...node, unknown: (known.get(node.key) ?? node).unknown } : node;
  const before = withoutSecretHosts(known, objects).with(
    [...ended, ...objects.flatMap(({ live }) => live ?? [])].map(withReads),
  );
  const kept = new Set<Key>(objects.map(({ key }) => key));
  const archived = ended
    .filter(({ key }) => !kept.has(key))
    .map(({ key }): Node => ({ ...before.get(key)!, ended: "archived" }));
  return { before, after: before.with([...archived, ...objects.flatMap(({ written }) => written ?? [])]) };
}

/** A pinned version is read from the service, where a server's URL is plain even if the program keeps it secret. */
function withoutSecretHosts(known: Graph, objects: PlannedObject[]): Graph {
  const secret = new Set(
    objects.flatMap(({ key, live, written }) =>
      [live, written]
        .flatMap((node) => (node && storedGrants(node)) ?? [])
        .flatMap(({ host, target }) => (host === MASK ? `${key} ${target}` : [])),
    ),
  );
  if (secret.size === 0) return known;
  const conceal = (node: Node): Node => {
    if (node.kind !== "agent") return node;
    const grants = node.setup.grants.map((it) => (secret.has(`${node.key} ${it.target}`) ? { ...it, host: MASK } : it));
    const hosts = node.setup.grants.flatMap(({ target, host }) =>
      host && !isMasked(host) ? [[target, host] as const] : [],
    );
    const secretHosts = { ...node.setup.secretHosts, ...Object.fromEntries(hosts) };
    return { ...node, setup: { ...node.setup, grants, secretHosts } };
  };
  return new Graph(known.all.map(conceal), known.listed);
}

/** A plan reads the whole account only if it changes access or ends an object. */
export function needsAccount(footprint: Footprint): boolean {
  const { objects, ended } = footprint;
  if (ended.length > 0) return true;
  if (!objects.some(({ written }) => written)) return false;
  const { before, after } = graphsOf(footprint);
  return compareGraphs(before, after).size > 0;
}

/** Reads the account, with its live sessions, and all that access depends on before and after the plan. */
export async function readKnown(footprint: Footprint, reader: GraphReader): Promise<Graph> {
  const account = await reader.readAccount();
  const live = await reader.complete(graphsOf(footprint, account).before);
  // What only the planned objects name exists already, so it belongs in both graphs.
  const planned = live.with(footprint.objects.flatMap(({ written }) => written ?? []));
  const had = new Set(planned.all);
  const known = live.with((await reader.complete(planned)).all.filter((node) => !had.has(node)));
  return withSecretUrls(known, account, footprint.objects);
}

/**
 * A record has a token for a secret URL, and a pinned version has the URL itself, so the two would always differ. This
 * gives a version the record's token if it has the URL that the agent has now in `account`.
 */
function withSecretUrls(known: Graph, account: Graph, objects: PlannedObject[]): Graph {
  const recorded = new Map(objects.map(({ key, live }) => [key, live]));
  const serverOf = (node: Node | undefined, { target }: NodeGrant): NodeGrant | undefined =>
    node && storedGrants(node)?.find((it) => it.code === "server" && it.target === target);
  const conceal = (node: Node): Node => {
    const [redacted, plain] = [recorded.get(node.key), account.get(node.key)];
    if (node.kind !== "agent" || redacted?.kind !== "agent" || node === redacted) return node;
    const grants = node.setup.grants.map((grant) => {
      const secret = grant.code === "server" ? serverOf(redacted, grant) : undefined;
      if (secret?.host !== MASK) return grant;
      const isSame =
        plain?.kind === "agent" && plain.version === redacted.version && serverOf(plain, grant)?.value === grant.value;
      // A saved plan must not get the hash of an earlier secret.
      return { ...grant, value: isSame ? secret.value : `${MASK} of version ${node.version}` };
    });
    return { ...node, setup: { ...node.setup, grants } };
  };
  return new Graph(known.all.map(conceal), known.listed);
}

/** The agents and skills that get another prompt or other code. Their rows name what uses them. */
export const rewrittenObjects = ({ objects }: Footprint): PlannedObject[] =>
  objects.filter(
    (object) =>
      ["agent", "skill"].includes(object.kind.node.kind) &&
      object.live !== undefined &&
      (affects(object, "prompt") || affects(object, "code")),
  );

/**
 * Reads what uses the rewritten objects, for a plan that changes no access: the deployments, and the versions that are
 * pinned. The agents are listed only for a skill, since a second listing of them doubles a large plan's requests.
 */
export async function readUsers(footprint: Footprint, reader: GraphReader): Promise<Graph> {
  const rewritten = rewrittenObjects(footprint);
  const userKinds = new Set(rewritten.map(({ kind }) => (kind.node.kind === "skill" ? agent : deployment)));
  const keys = new Set(rewritten.map(({ key }) => key));
  const { nodes } = await reader.list([...userKinds], undefined, { withSessions: false });
  const users = new Graph(nodes).subjects().filter((it) => referencesOf(it).some(({ key }) => keys.has(key)));
  return reader.withVersions(graphsOf(footprint, new Graph(users)).before);
}

/** Joins the graphs of several accounts, whose ids never collide. */
export function joinGraphs(graphs: Graph[]): Graph {
  const listed = graphs[0]?.listed.filter((kind) => graphs.every((graph) => graph.listed.includes(kind)));
  return new Graph(
    graphs.flatMap(({ all }) => all),
    listed,
  );
}
