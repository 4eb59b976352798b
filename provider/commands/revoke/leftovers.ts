// After an apply, this warns of the sessions and pins that still have what the apply removed.

import { accessOf, type Graph, referencesOf, type Source, type Subject } from "../../access";
import { listed } from "../../access/sentences";
import { capabilityLevel } from "../../access/tools/capabilities";
import type { QoderClient } from "../../api/client";
import { memo } from "../../core/memo";
import { count, firstFew } from "../../core/render";
import { printable, shellQuoted } from "../../core/text";
import { Inventory } from "./inventory";
import { capabilitiesIn, holdingsOf } from "./scope";

/** An object that was ended or, with `lost`, an agent that lost capabilities. */
export interface Removal {
  id: string;
  /** The resource's name, which is never secret. */
  name: string;
  lost?: string[];
}

const MAX_NAMED = 5;

export async function findLeftovers(api: QoderClient, removals: readonly Removal[]): Promise<string[]> {
  const { graph, unread } = await new Inventory(api).readAll();
  const gaps = unread.map(({ part, reason }) => `could not check ${part} for what this apply removed. ${reason}`);
  return [...leftoverWarnings(graph, removals), ...gaps].map(printable);
}

function leftoverWarnings(graph: Graph, removals: readonly Removal[]): string[] {
  const runners = new Map<string, { subject: Subject; source: Source }[]>();
  const sessionsNaming = new Map<string, Set<Subject>>();
  for (const subject of graph.subjects()) {
    for (const source of accessOf(graph, subject).sources) {
      if (source.pin) memo(runners, source.pin.agent, () => []).push({ subject, source });
    }
    if (subject.kind !== "session") continue;
    for (const { key } of referencesOf(subject)) memo(sessionsNaming, key, () => new Set()).add(subject);
  }

  return removals.flatMap(({ id, name, lost }) => {
    // The provider itself warns of the rosters and deployments that name an object which it ends.
    if (!lost) {
      const sessions = [...(sessionsNaming.get(id) ?? [])];
      return sessions.length > 0 ? `${name}: ${id} was removed, but is still named by ${describe(sessions)}.` : [];
    }
    const keptBy = ({ capabilities }: Source): string[] =>
      lost.filter((it) => capabilityLevel(capabilities, it) !== "off");
    const holders = (runners.get(id) ?? []).filter(({ source }) => keptBy(source).length > 0);
    if (holders.length === 0) return [];
    const kept = lost.filter((it) => holders.some(({ source }) => keptBy(source).includes(it)));
    const subjects = describe([...new Set(holders.map(({ subject }) => subject))], graph.get(id)?.managedBy);
    return `${name}: lost ${kept.join(", ")}, which is still held by ${subjects}. ${remedy(graph, id, name, kept)}`;
  });
}

function describe(subjects: Subject[], stack?: string): string {
  const sessions = subjects.filter(({ kind }) => kind === "session").map(({ key }) => key);
  const others = subjects
    .filter(({ kind }) => kind !== "session")
    .map(({ kind, key, name, managedBy }) => {
      const noun = kind === "agent" ? "roster of" : kind;
      // The name of one of the stack's own objects may be a secret.
      return stack && managedBy === stack
        ? `the ${noun} ${key} of this stack`
        : `the ${noun} ${JSON.stringify(name)} (${key})`;
    });
  const live =
    sessions.length > 0 ? [`${count(sessions.length, "live session")} (${listed(sessions, MAX_NAMED)})`] : [];
  return [...live, ...firstFew(others, MAX_NAMED)].join(", ");
}

function remedy(graph: Graph, id: string, resourceName: string, kept: string[]): string {
  const agent = graph.get(id);
  // `revoke` would also take what the program still grants: a member's tool, or the named tools of a server.
  const granted = agent?.kind === "agent" ? holdingsOf(graph, agent, { capabilities: kept }) : [];
  const revocable = kept.filter((it) => !capabilitiesIn(granted).includes(it));
  if (revocable.length === 0) return "`pulumi-qoder audit` shows what each of them may do.";
  const namesakes = graph.nodes().filter((it) => it.kind === "agent" && !it.ended && it.name === resourceName);
  // The agent's own name is printed only if it is the resource's, since it may be a secret.
  const isNamed = namesakes.length === 1 && namesakes[0] === agent && /^[^-\p{C}][^\p{C}]*$/u.test(resourceName);
  const words = ["pulumi-qoder", "revoke", ...revocable, "--agent", isNamed ? resourceName : id];
  return `To take it from them too, run: ${words.map(shellWord).join(" ")}`;
}

/** Quotes a word for a POSIX shell. */
const shellWord = (word: string): string => (/^[\w:/.-]+$/.test(word) ? word : shellQuoted(word));
