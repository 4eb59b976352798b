import type { Change } from "../../core/changes";
import {
  derivedField,
  keyedSetField,
  known,
  knownEntries,
  mapField,
  MASK,
  type Maybe,
  metadataField,
  scalarField,
  type SpecFrom,
} from "../../core/fields";
import { asObject, asText, hasUnknown, jsonEqual, omit, UNKNOWN } from "../../core/json";
import { mergeGrantingEntry } from "../../core/merge-parts";
import { unorderedListField } from "../fields";

export type InitialEvent = {
  type: string;
  content?: { type: "text"; text: string }[];
  description?: string;
  rubric?: { type: "text" | "file"; content?: string; fileId?: string };
  maxIterations?: number;
};

/** An entry of `resources`. Its `type` decides which keys it has. */
export type Mount = {
  type: string;
  fileId?: string;
  memoryStoreId?: string;
  url?: string;
  mountPath?: string;
  access?: "read_only" | "read_write";
  instructions?: string;
  checkout?: { type: "branch"; name: string } | { type: "commit"; sha: string };
};

export type RepositoryToken = { url: string; authorizationToken?: string; password?: string };

type Budget = { type: "limit"; maxCreditCost: string };

export const TOKEN_KEY_BY_TYPE = { github_repository: "authorizationToken", git_repository: "password" };
export const TOKEN_KEYS = Object.values(TOKEN_KEY_BY_TYPE);

export const mountKey = ({ fileId, memoryStoreId, url, type }: Partial<Mount>): string =>
  asText(fileId ?? memoryStoreId ?? url ?? type);

const creditLimit = (budget?: Maybe<Budget>): number => Number(known(budget)?.maxCreditCost);

/** Joins the messages, outcomes and rubrics with which a run starts. */
function eventsText(events?: Maybe<InitialEvent[]>): string {
  const texts = knownEntries(events).flatMap(({ content, description, rubric }) => [
    ...knownEntries(content).map(({ text }) => text),
    description,
    known(rubric)?.content,
  ]);
  return texts.filter((text) => typeof text === "string").join("\n\n");
}

/** The grader of an outcome may run the commands that its rubric names. An event that is not known may have one. */
function changesRubric({ from, to }: Change): boolean {
  const [had, has] = ([from, to] as Maybe<InitialEvent[]>[]).map((events = []): unknown[] =>
    Array.isArray(events) ? events.flatMap((it) => (it === UNKNOWN ? it : (it.rubric ?? []))) : [events],
  );
  return !jsonEqual(had, has) || hasUnknown(has);
}

const mountsIn = ({ from, to }: Change): Partial<Mount>[] => [from, to].map(asObject);

/** A store has only data. Anything else that is mounted may be run. */
function changesMountedCode(change: Change): boolean {
  const [had, has] = mountsIn(change).map((it) => (it.type === "memory_store" ? {} : omit(it, ["instructions"])));
  return !jsonEqual(had, has) || hasUnknown(has);
}

function changesInstructions(change: Change): boolean {
  const [had, has] = mountsIn(change).map(({ instructions = "" }) => instructions);
  return had !== has;
}

export const fields = {
  name: scalarField(),
  description: scalarField(),
  agent: scalarField<{ id: string; version: number }>({ empty: null, describe: () => "its pin on its agent" }),
  environmentId: scalarField({ affects: { code: true } }),
  initialEvents: scalarField<InitialEvent[]>({
    empty: [],
    affects: { prompt: true, code: changesRubric },
    text: (_leaf, events?: Maybe<InitialEvent[]>) => eventsText(events),
  }),
  schedule: scalarField<{ type: "cron"; expression: string; timezone: string }>({
    empty: null,
    describedByGrant: () => true,
    mergeLeaf: mergeGrantingEntry,
  }),
  resources: unorderedListField<Mount>(mountKey, {
    mergeLeaf: mergeGrantingEntry,
    affects: { code: changesMountedCode, prompt: changesInstructions },
    text: (_leaf, mount?: Maybe<Mount>) => known(mount)?.instructions ?? "",
  }),
  // One secret makes a whole list secret, and a review could then not see what `resources` gains. The class therefore
  // moves the tokens into this field.
  repositoryTokens: derivedField(
    "resources",
    keyedSetField<RepositoryToken>(({ url }) => url, {
      secretKeys: TOKEN_KEYS,
      rotates: ({ from, to }) => (from && to ? "a repository token" : undefined),
      mask: (url) => ({ url, password: MASK }),
    }),
  ),
  vaultIds: unorderedListField<string>(asText),
  tunnelId: scalarField({ optional: () => true, filled: true }),
  // A variable whose value is empty is still set.
  environmentVariables: mapField({
    split: (value) => new Map(Object.entries(asObject(value))),
    affects: { code: true },
    publicNames: true,
    mask: () => MASK,
  }),
  budget: scalarField<Budget>({
    empty: null,
    describedByGrant: () => true,
    satisfies: (live?: Budget, desired?: Maybe<Budget>) => creditLimit(live) === creditLimit(desired),
  }),
  paused: scalarField<boolean>({ describedByGrant: () => true, empty: false }),
  metadata: metadataField(),
};

export type DeploymentSpec = SpecFrom<typeof fields>;

export const definition = { type: "Deployment", fields };
