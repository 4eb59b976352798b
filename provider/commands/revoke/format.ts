import { nameOfCapability } from "../../access/sentences";
import { groupBy } from "../../core/memo";
import { checkOptions, oneOf } from "../../core/options";
import { count, printableJson } from "../../core/render";
import { printable } from "../../core/text";
import { describeCoverage, forwardNotes } from "../coverage/wording";
import type { PinObstacle, RevokeAction, RevokeHolder, RevokeReport, RevokeSubject } from "./types";

/** The text lists this many sessions for each action. It always lists every failure and all that remains. */
const MAX_SESSIONS = 10;

/** Writes the report of `revoke` for a terminal, or as JSON. */
export function formatRevoke(report: RevokeReport, format: "text" | "json"): string {
  checkOptions("formatRevoke", { format }, { format: oneOf("text", "json") });
  return format === "json" ? printableJson(report) : `${textLines(report).map(printable).join("\n")}\n`;
}

const named = (capabilities: string[]): string => capabilities.map((it) => nameOfCapability(it)).join(", ");
const label = ({ kind, id, name, account }: RevokeSubject): string =>
  `${kind} ${name}${name === id ? "" : ` (${id})`}${account ? ` in the account of ${account}` : ""}`;
const section = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? ["", title, ...lines.map((line) => `  ${line}`)] : [];

function textLines(report: RevokeReport): string[] {
  const { outcome, agents, capabilities, planned, done, failures, remaining, unread, warnings } = report;
  const names =
    agents &&
    (agents.length > 5 ? count(agents.length, "agent") : [...new Set(agents.map((it) => it.name))].join(", "));
  const isPlan = outcome === "declined";
  // Without --archive-sessions, the plan for a session that cannot be narrowed is only to cancel its turn.
  const onlyCanceled = new Set(planned.filter(({ action }) => action === "cancel-turn").map(({ id }) => id));
  const left = isPlan ? remaining.filter(({ id, cause }) => onlyCanceled.has(id) && cause !== "open-turn") : remaining;
  const ending = {
    declined: [],
    revoked: [
      "",
      [`Verified: nothing in scope can run with ${named(capabilities)}.`, ...forwardNotes(report)].join(" "),
    ],
    incomplete: [
      "",
      `The revocation ${report.interrupted ? "was interrupted, and " : ""}is incomplete. It is safe to run again.`,
    ],
  };
  return [
    `Revoke ${named(capabilities)} from ${names ?? "every agent"} ${describeCoverage(report)}`,
    ...(isPlan ? section("Planned:", actionLines(planned)) : section("Done:", actionLines(done))),
    ...section(
      "Failed:",
      failures.map((it) => `${label(it)}: ${it.message}`),
    ),
    ...section(isPlan ? "Would still have it:" : "Still has it:", left.map(holderLine)),
    ...section(
      "Could not be read:",
      unread.map(({ part, reason }) => `${part}: ${reason}`),
    ),
    ...section("Warnings:", warnings),
    ...ending[outcome],
  ];
}

function actionLines(actions: RevokeAction[]): string[] {
  const line = (action: RevokeAction): string => `${label(action)}: ${describeAction(action)}`;
  const sessions = groupBy(
    actions.filter(({ kind }) => kind === "session"),
    describeAction,
  );
  return [
    ...actions.filter(({ kind }) => kind !== "session").map(line),
    ...[...sessions].flatMap(([description, all]) => [
      ...all.slice(0, MAX_SESSIONS).map(line),
      ...(all.length > MAX_SESSIONS ? [`${count(all.length - MAX_SESSIONS, "more session")}: ${description}`] : []),
    ]),
  ];
}

function describeAction({ action, capabilities, pin, obstacle, gains = [], sideEffects }: RevokeAction): string {
  const reasons: Record<PinObstacle, string> = {
    "grants-more": `the newest version of ${pin?.name} would add ${named(gains)}`,
    "still-grants": `the newest version of ${pin?.name} has ${named(capabilities)} too`,
    archived: `${pin?.name} is archived`,
    "move-failed": "its pin could not be written",
  };
  const since = obstacle ? `, since ${reasons[obstacle]}` : "";
  const also = sideEffects ? `, which also ${sideEffects.join("; ")}` : "";
  return {
    pause: also ? `pause, since its schedule would run version ${pin?.to} of ${pin?.name}${also}` : `pause${since}`,
    narrow: `take away ${named(capabilities)}`,
    "move-pin": `move ${pin?.name} from version ${pin?.from} to ${pin?.to}${also}`,
    "remove-member": `take ${pin?.name} off the roster${since}`,
    "cancel-turn": "cancel its turn",
    archive: "archive, since it cannot be narrowed",
  }[action];
}

function holderLine(holder: RevokeHolder): string {
  const { kind, capabilities, via, cause } = holder;
  const held = `${named(capabilities)}${via.length > 0 ? ` through ${via.join(" > ")}` : ""}`;
  const archive = kind === "session" ? " --archive-sessions ends it." : "";
  const text = {
    granted: `has ${held}.${archive}`,
    "fixed-roster": `has ${held}, and a session's roster cannot be changed.${archive}`,
    unknown: `may have ${held}, whose tools or roster cannot be read.${archive}`,
    "open-turn": `may have ${held} in a turn that has not ended.`,
  };
  return `${label(holder)} ${text[cause]}`;
}
