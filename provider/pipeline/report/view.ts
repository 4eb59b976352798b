import type { Violation } from "../../access/rules/types";
import { blocks, describeRemedy, describeReview, describeViolations } from "../../access/rules/wording";
import { listed } from "../../access/sentences";
import { count } from "../../core/render";
import type { DiffReport } from "../inspect-types";
import type { ApplyReport, Changes, Difference, DriftReport, PlannedChange, PlanReport, Report, Stop } from "../types";
import { destroys } from "./difference";
import { withSharedDiffs } from "./shared-diffs";
import { describeValues, flatten } from "./values";

/** The content that the text and Markdown reports share. Only `rows`, `stack` and `warnings` contain users' text. */
export interface View {
  title: string;
  stack: string;
  headline: string;
  rows: Row[];
  warnings: string[];
  notes: string[];
}

export interface Row {
  /** What deserves a second look. */
  flags: ("widens" | "destroys" | "reverts")[];
  status: string;
  type: string;
  name: string;
  /** The summary, followed by any details. */
  lines: string[];
  texts: Difference["texts"];
}

export function toView(report: Report | DiffReport): View {
  if (report.report === "diff") return diffView(report);
  if (report.report === "plan") return planView(report);
  return report.report === "apply" ? applyView(report) : driftView(report);
}

const PAST_TENSE = {
  create: "created",
  adopt: "adopted",
  update: "updated",
  replace: "replaced",
  delete: "deleted",
};

function countActions(
  { changes, outputs, unchanged }: Changes,
  word: (action: PlannedChange["action"]) => string,
): string {
  const parts = (Object.keys(PAST_TENSE) as PlannedChange["action"][]).flatMap((action) => {
    const n = changes.filter((change) => change.action === action && !change.uncertain).length;
    return n > 0 ? [`${n} ${word(action)}`] : [];
  });
  const uncertain = changes.filter((change) => change.uncertain).length;
  if (uncertain > 0) parts.push(`${uncertain} may be replaced`);
  const resources =
    parts.length === 0
      ? `No changes to ${count(unchanged, "resource")}`
      : [...parts, `${unchanged} unchanged`].join(", ");
  return `${resources}.${outputs.length > 0 ? ` ${count(outputs.length, "output changes", "outputs change")}.` : ""}`;
}

function planView(plan: PlanReport): View {
  const rows = changeRows(plan);
  const flagged = (flag: Row["flags"][number], one: string, many: string): string[] => {
    const n = rows.filter(({ flags }) => flags.includes(flag)).length;
    return n > 0 ? [`${count(n, one, many)}.`] : [];
  };
  const headline = [
    countActions(plan, (action) => `to ${action}`),
    ...(rows.length > 0 && !plan.widens ? ["Nothing widens."] : flagged("widens", "widens", "widen")),
    ...flagged("reverts", "reverts a change made outside Pulumi", "revert changes made outside Pulumi"),
  ].join(" ");
  const notes = plan.target ? ["This plan covers only its targets. The other resources count as unchanged."] : [];
  const [added, others] = [violationRows(plan, blocks), violationRows(plan, (it) => !blocks(it))];
  return {
    ...{ title: "Plan", stack: plan.stack },
    headline:
      headline +
      (added.length > 0 ? ` ${count(added.length, "new violation stops", "new violations stop")} the apply.` : ""),
    rows: [...added, ...rows, ...others],
    warnings: [...plan.warnings, ...ruleWarnings(plan)],
    notes: [...notes, ...(added.length > 0 ? [REMEDIES.rule] : [])],
  };
}

/** A report has this many rows of violations that block nothing. The JSON report has them all. */
const MAX_STANDING = 50;

function violationRows({ violations = [], rules }: PlanReport, isWanted: (violation: Violation) => boolean): Row[] {
  const rows = describeViolations(violations.filter(isWanted), rules?.file).map(
    ({ violation, lines, ...subject }): Row => {
      const { excepted, isNew } = violation;
      const entries = blocks(violation) ? describeRemedy([violation]).entries : [];
      return {
        ...plainRow(excepted ? "excepted" : isNew ? "violation" : "standing", subject, ""),
        lines: [...lines, ...entries.map((it) => `to accept it: ${it.trim()}`)],
      };
    },
  );
  const standing = rows.filter(({ status }) => status === "standing");
  const more = `${count(standing.length - MAX_STANDING, "more violation")}, which the JSON report lists`;
  return [
    ...rows.filter(({ status }) => status !== "standing"),
    ...standing.slice(0, MAX_STANDING),
    ...(standing.length > MAX_STANDING ? [plainRow("standing", { type: "Stack", name: "rules" }, more)] : []),
  ];
}

const ruleWarnings = ({ rules }: PlanReport): string[] => (rules ? Object.values(describeReview(rules)).flat() : []);

function changeRows({ changes, outputs }: Changes): Row[] {
  const { lines, texts } = describeValues(outputs.flatMap(flatten));
  const outputRow = {
    ...plainRow("update", { type: "Stack", name: "outputs" }, ""),
    lines: lines.length > 0 ? lines : ["changes"],
    texts,
  };
  return [...withSharedDiffs(changes.map(changeRow)), ...(outputs.length > 0 ? [outputRow] : [])];
}

function changeRow(change: PlannedChange): Row {
  const { action, type, name, parent, lines, widens, reverts, texts, files, reaches } = change;
  return {
    flags: [widens && "widens", destroys(change) && "destroys", reverts && "reverts"].filter(Boolean) as Row["flags"],
    status: action,
    type,
    name: parent ? `${name} (in ${parent})` : name,
    lines: [
      ...lines,
      ...fileLines(files),
      ...reachLines(reaches),
      ...(reverts ? [`reverts a change made outside Pulumi: ${reverts.summary}`] : []),
    ],
    texts,
  };
}

function fileLines(files: PlannedChange["files"]): string[] {
  const verbs = { adds: files?.added, changes: files?.changed, removes: files?.removed };
  return Object.entries(verbs).flatMap(([verb, paths = []]) =>
    paths.length > 0 ? [`${verb} ${paths.length === 1 ? "the file" : "the files"} ${listed(paths, MAX_LISTED)}`] : [],
  );
}

/** A row names this many files or subjects. The JSON report has them all. */
const MAX_LISTED = 20;

function reachLines(reaches: Difference["reaches"] = []): string[] {
  const sessions = reaches.filter(({ type }) => type === "Session").map(({ name }) => name);
  const others = reaches.filter(({ type }) => type !== "Session").filter(({ lines }) => lines.length > 0);
  return [
    ...others.slice(0, MAX_LISTED).flatMap(({ lines }) => lines),
    ...(others.length > MAX_LISTED ? [`reaches ${others.length - MAX_LISTED} more, which the JSON report names`] : []),
    ...(sessions.length > 0 ? [`reaches ${count(sessions.length, "live session")}: ${listed(sessions, 5)}`] : []),
  ];
}

const REMEDIES: Record<Stop["gate"], string> = {
  rule:
    "Change what breaks the rule, or add the row's entry under `exceptions` in the rules file and give the reason. If " +
    "a value is not known, first apply the resource that it comes from, with `--target`.",
  drift:
    "To keep a change made outside Pulumi, pull it into its file with `pulumi-qoder import --update`, or copy " +
    "it into the program. To undo it, apply with `--on-drift revert`, or with a saved plan that shows it. To apply the " +
    "program's other changes and decide later, use `--on-drift keep`, which cannot keep an edit to a replaced object or to another provider's.",
  exact:
    "With `--exact`, all of the saved changes are made, and no value that could grant may be unknown. Plan again, and have " +
    "the new plan reviewed. To make a value known, first apply the resource that it comes from, with `--target`.",
  plan: "To apply what the plan lacks, plan again and have the new plan reviewed.",
  removal: "To apply the other changes first, put the resource back in the program, or choose them with `--target`.",
  "fail-on": "To apply this, have the plan reviewed, and apply without that gate of `--fail-on`.",
};

function applyView({ outcome, plan, result = plan, kept = [], stops, warnings }: ApplyReport): View {
  const view = { ...planView(plan), title: "Apply", warnings: [...warnings, ...ruleWarnings(plan)] };
  if (outcome === "applied") {
    return {
      ...view,
      headline:
        countActions(result, (action) => PAST_TENSE[action]) +
        (kept.length > 0 ? ` ${count(kept.length, "keeps", "keep")} a change made outside Pulumi.` : ""),
      rows: [
        ...changeRows(result),
        ...kept.map((edit) => plainRow("kept", edit, edit.summary)),
        ...violationRows(plan, () => true),
      ],
      notes: kept.length > 0 ? ["What was kept is still drift, and stops the next apply."] : [],
    };
  }
  if (outcome === "declined") return { ...view, headline: "Declined. Nothing was written.", rows: [] };
  const lead = {
    drift: "would revert a change made outside Pulumi",
    plan: "is not in the plan",
    exact: "differs from the plan",
    removal: "is not removed",
    "fail-on": "is refused by --fail-on",
  };
  return {
    ...view,
    headline: "Stopped. Nothing was written.",
    rows: [
      ...violationRows(plan, blocks),
      ...stops.flatMap(({ gate, reason, ...resource }) =>
        gate === "rule" ? [] : plainRow("stop", resource, `${lead[gate]}: ${reason}`),
      ),
    ],
    notes: [...new Set(stops.map(({ gate }) => REMEDIES[gate]))],
  };
}

function plainRow(status: string, { type, name }: Pick<Row, "type" | "name">, line: string): Row {
  return { flags: [], status, type, name, lines: [line], texts: [] };
}

function driftView(report: DriftReport): View {
  const { stack, drifted, changes, pins, unmanaged, excepted = [], checked, unchecked, warnings } = report;
  const behind = pins.filter(({ deliberate }) => !deliberate).length;
  const widened = changes.filter(({ widens }) => widens).length;
  const replacing = changes.filter(({ status }) => status === "replacing").length;
  const noun = unmanaged.every(({ type }) => type === "Agent") ? "agent" : "object";
  const found = [
    `${changes.length - replacing} of ${count(checked, "resource")} changed outside Pulumi.`,
    widened > 0 && `${widened} widened.`,
    replacing > 0 && `${count(replacing, "replacement is", "replacements are")} unfinished.`,
    behind > 0 && `${count(behind, "pin is", "pins are")} behind.`,
    unmanaged.length > 0 && `${count(unmanaged.length, `${noun} is`, `${noun}s are`)} unmanaged.`,
  ];
  const rows = [
    ...changes.map((change): Row => {
      const flags: Row["flags"] = change.widens ? ["widens"] : [];
      const lines = [change.summary, ...reachLines(change.reaches)];
      return { ...plainRow(change.status, change, change.summary), flags, lines, texts: change.texts };
    }),
    ...pins.map((pin) => {
      const line = `uses version ${pin.pinned} of ${pin.agent}, which is at ${pin.latest}`;
      return pin.deliberate ? plainRow("pinned", pin, `${line}, as the program says`) : plainRow("behind", pin, line);
    }),
    ...unmanaged.map(({ type, id, name, orphan, parent }) => {
      const place = parent ? `, in ${parent.type} ${parent.name},` : "";
      const line = `${id}${place} ${orphan ? "has this stack's marker, but is not in its state" : "belongs to no stack"}`;
      return plainRow("unmanaged", { type, name }, line);
    }),
    ...excepted.map(({ id, exception: { expires, reason }, ...object }) =>
      plainRow("excepted", object, `${id} may be unmanaged until ${expires}: ${reason}`),
    ),
  ];
  const skipped = `Not checked: ${count(unchecked.length, "resource")} of other providers. \`pulumi-qoder plan\` reads those.`;
  return {
    title: "Drift",
    stack,
    headline: drifted ? found.filter(Boolean).join(" ") : `No drift in ${count(checked, "resource")}.`,
    rows,
    warnings,
    notes: unchecked.length > 0 ? [skipped] : [],
  };
}

function diffView({ from, to, differences, same, unchecked, warnings }: DiffReport): View {
  const extra = differences.filter(({ onlyIn }) => onlyIn !== null).length;
  const counts = [
    differences.length > extra && count(differences.length - extra, "object differs", "objects differ"),
    extra > 0 && `${count(extra, "object is", "objects are")} in only one stack`,
    `${count(same, "is", "are")} the same`,
  ];
  return {
    title: "Diff",
    stack: `${from} → ${to}`,
    headline:
      differences.length > 0 ? `${counts.filter(Boolean).join(", ")}.` : `No difference in ${count(same, "object")}.`,
    rows: differences.map(({ onlyIn, type, name, lines, texts }) => ({
      ...{ flags: [], type, name, lines, texts },
      status: onlyIn === null ? "differs" : "extra",
    })),
    warnings,
    notes: unchecked.length > 0 ? [`Not compared: ${count(unchecked.length, "resource")} of other providers.`] : [],
  };
}
