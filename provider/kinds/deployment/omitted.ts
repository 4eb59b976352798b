import { asList, asObject, asText, type JsonObject, ownValue } from "../../core/json";
import * as read from "../../core/readers";
import { LIVE_VALUE, supplied, unsuppliedName } from "../../core/unsupplied";
import type { OmittedValue, PriorSpec } from "../kind";
import { type DeploymentSpec, TOKEN_KEY_BY_TYPE } from "./definition";

type Variables = DeploymentSpec["environmentVariables"];

/** Whether a variable's value is left to the live deployment. An output that is passed back has `LIVE_VALUE`. */
export const isKept = (value: unknown): boolean => value === LIVE_VALUE || unsuppliedName(value) !== undefined;

export const omittedValues = (args: JsonObject): OmittedValue[] => [...omittedTokens(args), ...omittedVariables(args)];

/** The arguments are not validated yet. A mount and its token have the same position in their lists. */
const readMounts = read.list(read.object({ type: read.text }), {});

/** No reply says whether a repository has a token, so each one of an adopted deployment is assumed to have one. */
function omittedTokens({ resources, repositoryTokens, adoptId }: JsonObject): OmittedValue[] {
  const tokens = readMounts(repositoryTokens) ?? [];
  return (readMounts(resources) ?? []).flatMap(({ type = "", url }, index): OmittedValue[] => {
    const key = asText(ownValue(TOKEN_KEY_BY_TYPE, type));
    const given = tokens.some((entry) => entry.url === url && supplied(entry[key]) != null);
    // The entry is a text while it is unknown.
    if (!key || given || [repositoryTokens, asList(repositoryTokens)[index]].some((entry) => typeof entry === "string"))
      return [];
    const variable = unsuppliedName(tokens[index]?.[key]);
    const mayNotExist = variable === undefined;
    if (mayNotExist && !adoptId) return [];
    const isSentBy: OmittedValue["isSentBy"] = ({ field }, live: DeploymentSpec) =>
      ["resources", "repositoryTokens"].includes(field) &&
      (!mayNotExist || (live.resources ?? []).some((each) => each.url === url));
    return [{ path: ["resources", index, key], variable, mayNotExist, isSentBy }];
  });
}

/** An update reads the other variables just before it writes them all, so only one that is gone needs its value. */
function omittedVariables({ environmentVariables }: JsonObject): OmittedValue[] {
  return Object.entries(asObject(environmentVariables))
    .filter(([, value]) => isKept(value))
    .map(([name, value]) => ({
      path: ["environmentVariables", name],
      variable: unsuppliedName(value),
      isSentBy: ({ field, leaf, from }) => field === "environmentVariables" && leaf === name && from === undefined,
    }));
}

/** Hides the live values that are not managed. An undeclared variable is hidden too: it may be a kept one, set again. */
export function hideKeptVariables(live: Variables, { spec, controls }: PriorSpec<DeploymentSpec>): Variables {
  const { environmentVariables: declared = {} } = spec;
  if (!live || !(controls?.adoptId ?? Object.values(declared).includes(LIVE_VALUE))) return live;
  const isHidden = (name: string): boolean => (ownValue(declared, name) ?? LIVE_VALUE) === LIVE_VALUE;
  return Object.fromEntries(Object.entries(live).map(([name, value]) => [name, isHidden(name) ? LIVE_VALUE : value]));
}

/** Puts the live values back, for a request. */
export function revealKeptVariables(next: Variables = {}, live: Variables = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(next).map(([name, value]) => [name, value === LIVE_VALUE ? asText(ownValue(live, name)) : value]),
  );
}
