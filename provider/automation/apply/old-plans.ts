// The first plans of format 1 have no `access`, `Grant.code` or `RevertedEdit.paths`, so their rows and summaries are
// read instead. The words here are the ones in those files. They must not follow a rewording of today's messages.
import { asText, nestedValues, stableJson } from "../../model/json";
import {
  type CapabilityChange,
  capabilityLevel,
  compareCapabilities,
  isGain,
} from "../../model/permissions/capabilities";
import { grantsMore } from "../../model/permissions/table";
import { summarize } from "../../model/summary";
import { UNKNOWN_TARGET } from "../plan/grants";
import { topField } from "../plan/review";
import type { Grant, PlannedChange, RevertedEdit } from "../types";
import type { Approval } from "./approval";

function oldGrantCode({ field, summary, target }: Grant): Grant["code"] {
  if (summary === `changes ${field}, which is secret and may grant anything`) return "secret";
  if (summary === `changes ${field}, which was secret and may grant anything`) return "was-secret";
  return target === undefined ? "removed" : "set";
}

/** The word that a summary may have in place of a field's name. Tools are named by their capabilities. */
const FIELD_WORDS: Record<string, string> = {
  tools: "",
  mcpServers: "MCP server",
  skills: "skill",
  multiagent: "roster",
  config: "network",
  environmentId: "environment",
  tunnelId: "tunnel",
  vaultIds: "vault",
  resources: "resource",
};

/** Whether an old summary mentions all that is now being reverted. */
export function oldSummaryCovers(summary: string, { paths = [], capabilities = [] }: RevertedEdit): boolean {
  const mentions = (word: string | undefined): boolean => word !== undefined && summary.includes(word);
  return (
    paths.every((path) => mentions(topField(path)) || mentions(FIELD_WORDS[topField(path)])) &&
    capabilities.every(({ name }) => mentions(name === "*" ? "any built-in added later" : name))
  );
}

/** The fields in which an old plan lists no grant, whatever they gain. Its summary names them if they change. */
const UNREVIEWED_FIELDS = ["auth", "environmentVariables", "repositoryTokens", "paused", "schedule", "budget"];

/** An old plan has no `access`, so each resource is held to the grants in its own row. */
export function grantsBeyondOldPlan(approval: Approval, change: PlannedChange): string[] {
  const saved = approval.changesFor(change.urn).find(({ action }) => action !== "delete");
  const wasNamed = (field: string): boolean =>
    saved !== undefined &&
    UNREVIEWED_FIELDS.includes(field) &&
    (saved.action === "create" || saved.summary.includes(field));
  const gains = extraGains(change, saved);
  // An old plan does not list what a reference brings. A row that granted nothing showed no such reference.
  const showedReference = saved !== undefined && saved.grants.length + saved.unknown.length > 0;
  const grants = change.grants.filter((grant) =>
    grant.code === "inherited"
      ? !showedReference
      : !wasNamed(grant.field) && !(saved && allows(approval, saved, grant)),
  );
  const unknown = change.unknown.filter((field) => !saved?.unknown.includes(field) && !wasNamed(field));
  return [
    ...(gains.length > 0 ? [summarize({ capabilities: gains })] : []),
    ...grants.map(({ summary, target }) => (target === undefined ? summary : `${summary}: ${stableJson(target)}`)),
    ...unknown.map((field) => `${field} is not known until the apply`),
  ];
}

function allows(approval: Approval, saved: PlannedChange, { field, target, unknowns = 0, code }: Grant): boolean {
  const namesCreated = nestedValues(target).some((part) => approval.createdIds.has(asText(part)));
  if (saved.unknown.includes(field) && namesCreated) return true;
  return saved.grants.some(
    (grant) =>
      grant.field === field &&
      unknowns <= (grant.unknowns ?? 0) &&
      (target === undefined ? oldGrantCode(grant) === code : targetMatches(approval, grant.target, target)),
  );
}

/** An unknown part may become only what the plan itself produces: a new object's id, or a changed one's version. */
function targetMatches(approval: Approval, saved: unknown, now: unknown): boolean {
  if (saved === now) return true;
  if (saved === UNKNOWN_TARGET) return approval.createdIds.has(asText(now));
  if (typeof saved !== "object" || typeof now !== "object" || !saved || !now) return false;
  const [was, is] = [new Map<string, unknown>(Object.entries(saved)), new Map<string, unknown>(Object.entries(now))];
  const isNewVersion =
    was.get("version") === UNKNOWN_TARGET && [...is.values()].some((value) => approval.changedIds.has(asText(value)));
  return [...was.keys(), ...is.keys()].every(
    (key) => (key === "version" && isNewVersion) || targetMatches(approval, was.get(key), is.get(key)),
  );
}

/** This compares levels and not lists of gains, since dropping a `deny` under a newly granted `*` adds no entry. */
function extraGains({ capabilities: now }: PlannedChange, saved: PlannedChange | undefined): CapabilityChange[] {
  if (!saved) return now.changes.filter(isGain);
  const { before, after } = saved.capabilities;
  const named = [now.changes, compareCapabilities(after, now.after)].flat().map(({ name }) => name);
  return [...new Set(named)]
    .map((name) => ({ name, from: capabilityLevel(now.before, name), to: capabilityLevel(now.after, name) }))
    .filter(isGain)
    .filter(
      ({ name, from, to }) =>
        grantsMore(capabilityLevel(after, name), to) || grantsMore(from, capabilityLevel(before, name)),
    );
}
