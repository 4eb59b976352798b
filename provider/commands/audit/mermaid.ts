import { nameOfRoute, NOUNS } from "../../access/sentences";
import { groupBy, memo } from "../../core/memo";
import { count } from "../../core/render";
import { printable } from "../../core/text";
import type { AuditReport, AuditSubject } from "./types";

/** Past these a graph cannot be read. They are well below what Mermaid refuses to draw. */
const MAX_NODES = 40;
const MAX_EDGES = 80;
const MAX_LABEL = 48;

interface Box {
  id: string;
  label: string;
}

/** A subject, or all the sessions of one agent, with the arrows that start at it or at its agent. */
interface Figure {
  box: Box;
  edges: { from: Box; to: Box; label: string }[];
}

/** Gives the lines of a flowchart of who reaches what, with as many subjects as stay readable, the gravest first. */
export function toMermaid({ subjects, findings }: AuditReport): { lines: string[]; omitted: number } {
  // Findings come gravest first, so the position of a subject's first one ranks it.
  const ranks = new Map<string, number>();
  findings.forEach(({ severity, subject }, index) => severity !== "low" && memo(ranks, subject, () => index));
  const rankOf = ({ id, uses, network }: AuditSubject): number =>
    ranks.get(id) ?? findings.length + (uses.length + network.length > 0 ? 0 : 1);
  const keyOf = ({ kind, id, uses }: AuditSubject): string => (kind === "session" ? `sessions ${uses[0]?.id}` : id);
  const groups = [...groupBy(subjects, keyOf)]
    .map(([id, group]) => ({ id, group, rank: group.reduce((best, it) => Math.min(best, rankOf(it)), Infinity) }))
    .sort((a, b) => a.rank - b.rank);

  const boxes = new Map<string, string>();
  const lines = new Set<string>();
  const draw = ({ id, label }: Box): string =>
    memo(boxes, id, () => {
      lines.add(`  n${boxes.size}["${escaped(label)}"]`);
      return `n${boxes.size}`;
    });
  let [omitted, arrows] = [0, 0];
  for (const { id, group, rank } of groups) {
    const { box, edges } = figureOf(id, group);
    const added = new Set([box, ...edges.map(({ to }) => to)].map(({ id }) => id).filter((id) => !boxes.has(id)));
    if (boxes.size + added.size > MAX_NODES || arrows + edges.length > MAX_EDGES) {
      omitted += group.length;
      continue;
    }
    const name = draw(box);
    arrows += edges.length;
    for (const { from, to, label } of edges) lines.add(`  ${draw(from)} -->${label && `|"${label}"|`} ${draw(to)}`);
    if (findings[rank]?.severity === "high") lines.add(`  style ${name} stroke:#d00,stroke-width:3px`);
  }
  return { lines: lines.size > 0 ? ["flowchart LR", ...lines] : [], omitted };
}

function figureOf(id: string, group: AuditSubject[]): Figure {
  const { kind = "agent", name = "" } = group[0] ?? {};
  const box = { id, label: group.length > 1 ? count(group.length, "session") : `${kind} ${name}` };
  const edges = new Map<string, Figure["edges"][number]>();
  const add = (from: Box, to: Box, label = ""): void =>
    void edges.set(`${from.id} ${to.id} ${label}`, { from, to, label });
  // Equal sessions share their parts, so each distinct one is drawn once.
  for (const { uses, network } of new Map(group.map((subject) => [subject.uses, subject])).values()) {
    for (const used of uses) {
      const from = used.from ? { id: used.from, label: "" } : box;
      add(
        from,
        { id: used.id, label: `${NOUNS[used.kind]} ${used.name}` },
        used.version ? `version ${used.version}` : "",
      );
    }
    // Hosts are drawn from the subject, since it may pin other tools than its agent has now.
    const hosts = [...new Set(network.map(nameOfRoute))];
    const shown = hosts.includes("any host") ? ["any host"] : hosts.length > 3 ? [count(hosts.length, "host")] : hosts;
    for (const label of shown) add(box, { id: `host ${hosts.length > 3 && label !== "any host" ? id : label}`, label });
  }
  return { box, edges: [...edges.values()] };
}

/** Mermaid reads syntax, Markdown, HTML and links in a label, so all but letters, digits and spaces become entities. */
function escaped(label: string): string {
  const characters = [...printable(label)];
  const shown = characters.length > MAX_LABEL ? [...characters.slice(0, MAX_LABEL), "…"] : characters;
  return shown.map((c) => (/[\p{L}\p{N} ]/u.test(c) ? c : `#${c.codePointAt(0)};`)).join("");
}
