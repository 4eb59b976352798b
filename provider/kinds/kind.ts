import type { ZodType } from "zod";
import type { Reviewable } from "../access/review";
import type { QoderClient } from "../api/client";
import type { Settings } from "../api/settings";
import type { Change } from "../core/changes";
import type { Fields, Planned, Spec } from "../core/fields";
import type { JsonObject } from "../core/json";
import type { Content, LocalContent } from "./content";
import type { NodeBuilder } from "./node";

/** The part of a kind that its resource class also reads. A user's program loads it, so it needs no zod or HTTP. */
export interface Definition<S = Spec> {
  /** The last part of the Pulumi type. */
  type: string;
  fields: Fields<S>;
  /** The ownership marker cannot be rewritten after the create, because the API cannot update `metadata`. */
  fixedMarker?: boolean;
}

/**
 * Everything that is particular to one kind of object, whose spec is `S`. The lifecycle in `runtime/` is written once,
 * over plain `Kind`.
 */
export interface Kind<S extends Spec = Spec> extends Definition<S> {
  noun: string;
  idPrefix: string;
  inputs: Inputs<S>;
  remote: Remote<S>;
  node: NodeBuilder<S>;
  concurrency: Concurrency<S>;
  removal: Removal;
  /** Agents write such objects as they work, so one that no stack manages is not drift. */
  isData?: boolean;
  /** The places in the spec that contain the id of another object. */
  references?: readonly ReferenceField<Path<S>>[];
  access?: Reviewable["access"];
}

/** The fields of a spec before they are normalized, when their values may have any shape. */
export type Raw<S> = { [K in keyof S]?: unknown };

/** What a reply says about each field. One that no reply shows is `undefined`. `metadata` is read for every kind. */
export type Parsed<S> = Record<Exclude<keyof S, "metadata">, unknown>;

/** How a program's arguments become the desired spec. */
export interface Inputs<S extends Spec = Spec> {
  /** The field that defaults to the resource's name. */
  nameField?: keyof S & string;
  /** Reads the content on the user's disk that the argument `path` names. The spec must have a `contentHash`. */
  localContent?: LocalContent;
  /** Gives the spec for arguments that passed the rules. */
  normalize(args: Raw<S>): Planned<S>;
  /** Finds the values that the arguments leave to the live object. The arguments may have any shape. */
  omittedValues?(args: JsonObject): OmittedValue[];
  /** Finds what can be wrong with the merge of two specs that are each valid. */
  crossFieldErrors?(spec: Planned<S>): Fault[];
  /** Warns about a valid declaration. `args` is how it was written, before it was normalized. */
  warnings?(spec: Planned<S>, secret: readonly string[], args?: Raw<S>, spell?: Spell): string[];
  /** Gives the value that two objects should not share, under one parent if the kind has one. Qoder refuses one that `isEnforced`. */
  uniqueKey?(spec: Planned<S>): { path: string; value: unknown; isEnforced?: true } | undefined;
}

/** A secret that the program does not give, so that an adopted object keeps the one that it has. */
export interface OmittedValue {
  path: PropertyKey[];
  /** The `$var` that a file has there. */
  variable?: string;
  /** The object may not have such a value at all. */
  mayNotExist?: boolean;
  /** Whether the request that makes this change to `live` must carry the value. */
  isSentBy(change: Change, live: Spec): boolean;
}

/** A kind's validation. `rules.ts` lists it apart from the kind, so that only the operations that validate load zod. */
export interface InputRules {
  /** The arguments, without `onConflict`, `onDelete`, `forceDestroy` and `adoptId`. */
  schema: ZodType;
  /** The rules across fields. They run whatever the schema found, so they must expect any shape. */
  crossCheck?: (args: JsonObject, context: RuleContext) => Fault[];
}

export interface RuleContext {
  /** Built-in tool names newer than this package. It is "any" where the stack's config is not available. */
  extraBuiltInTools: readonly string[] | "any";
  /** The stack did not create the object, so its metadata may have no room for the marker. */
  adopted: boolean;
  /** Spells an argument's name for a message. A file has `enabled_tools` where a program has `enabledTools`. */
  spell?: Spell;
}

export type Spell = (name: string) => string;

/** One error in a declaration. `message` says what is wrong and gives the remedy. It never contains a value. */
export interface Fault {
  path: PropertyKey[];
  message: string;
  /** The message for an agent file, where the remedy differs from that for a program. */
  fileMessage?: string;
}

/** How the service stores such an object. */
export interface Remote<S extends Spec = Spec> {
  /** The kind of object that contains this one, and the field that contains its id. */
  parent?: { type: string; field: keyof S & string };
  /** Gives the path of the collection that contains such an object. */
  collection(spec: S): string;
  /** A listing's items are whole objects, so a listing can replace reads by id. */
  listReturnsFullObjects?: boolean;
  /** Whether the vendor or a session made this object, so that no stack is expected to manage it. */
  isMadeByService?(reply: JsonObject): boolean;
  /** Reads a reply leniently. The caller reads the common keys: id, version, times, metadata and `archived_at`. */
  parse(reply: JsonObject): { spec: Parsed<S>; computed?: JsonObject; hasUnsupportedSettings?: boolean };
  /** Completes the live spec with what the service does not give back. */
  restoreWriteOnlyFields?(live: Observed<S>, prior: PriorSpec<S>): S;
  /** Completes the restored spec with what takes another request to learn. */
  fetchMissingFields?(api: QoderClient, live: Observed<S>, prior: PriorSpec<S>): Promise<S>;
  /** For content that is a folder, gives the live files, if they can be read. */
  fetchContent?(api: QoderClient, live: Pick<Observed, "id" | "computed">): Promise<Content | undefined>;
  /** Whether the API cannot make this change, in a field of which it can update other parts. */
  requiresReplacement?(change: Change): boolean;
  /** Whether a change writes a secret that no reply shows, so that it cannot be compared with the live one. */
  writesSecret?(change: Change): boolean;
  /** Warns about declared limits that the service accepted, but that the live object does not show. */
  unconfirmedLimits?(live: S, desired: Planned<S>): string[];
  /** Gives the version that a new pin on the object names, if that is not `computed.version`. */
  currentVersion?(live: Observed<S>): string;
  /** Throws if the service would refuse to create this object, since another that is not `leaving` has its place. */
  refuseIfTaken?(api: QoderClient, spec: S, leaving: (id: string) => boolean): Promise<void>;
  /** Gives what to create first, if one request cannot make this object. An update then adds the rest. */
  firstStep?(spec: S): S | undefined;
  /** `spec.metadata` includes the marker. This must not retry: the lifecycle looks for the object before it does. */
  create(api: QoderClient, spec: S, idempotencyKey: string): Promise<JsonObject>;
  /** A kind has no update if every change replaces the object. */
  update?(api: QoderClient, live: Observed<S>, request: UpdateRequest<S>): Promise<JsonObject>;
  /** An update may take several requests, so one that is refused may have written something. */
  updatesInSteps?: boolean;
}

/** An object as the service holds it, or as the state recorded it. */
export interface Observed<S extends Spec = Spec> {
  id: string;
  /** Its `metadata` has other people's keys too, but not the marker. */
  spec: S;
  /** The read-only outputs. */
  computed: { version?: number; createdAt?: string; updatedAt?: string } & JsonObject;
  marker?: string;
  archived: boolean;
  /** The object has a setting that `spec` cannot express, which a write can only copy from a fresh reply. */
  hasUnsupportedSettings: boolean;
  /** This is absent when the object comes from the state. */
  reply?: JsonObject;
}

/** What was known of an object before a reply: the outputs in state, the request just sent, or a declaration. */
export interface PriorSpec<S extends Spec = Spec> {
  source: "state" | "sent" | "adopted" | "recovered";
  spec: S;
  computed?: Observed["computed"];
  /** Only the state has these. */
  controls?: { adoptId?: string };
}

export interface UpdateRequest<S extends Spec = Spec> {
  /** What the object must contain afterwards. Its `metadata` includes the marker. */
  next: S;
  /** What the program declares, if `next` may also have outside edits that are kept. */
  declared?: S;
  /** The fields in which `next` differs from the live object. */
  changed: (keyof S & string)[];
  /** The metadata keys to set, and with `null` those to remove, for routes that merge per key. */
  metadataPatch: Record<string, unknown>;
}

/** How an update keeps from overwriting a concurrent edit. */
export type Concurrency<S extends Spec = Spec> =
  /** The service refuses a stale version, and keeps every version. `readsFirst` asks for a fresh reply all the same. */
  | { by: "version"; readsFirst?(settings: Settings): boolean }
  /** The service answers 409 to an update that sends a stale `hash`. The object is read before each write. */
  | { by: "hash"; hash(live: Observed<S>): string }
  /** The service has no check, so the object is read just before each write. */
  | { by: "read-first" };

export type RemovalRoute = "archive" | "delete";

/** How an object is archived or deleted. */
export interface Removal {
  /** The first route is the default. */
  routes: readonly [RemovalRoute, ...RemovalRoute[]];
  /** What is lost with the object that Pulumi cannot create again, as in "its memories". */
  loses?: string;
  /**
   * What a removal must not lose without `forceDestroy`: the `contents` that the stack does not declare, `edits` to
   * `editedField`, or its `users` outside the stack.
   */
  guards?: "contents" | "edits" | "users";
  /** The text that agents edit. Its field must list `appliedHash` in `repeatedBy`. */
  editedField?: string;
  /** Removing it takes access away, so a refresh records that it is gone and does not drop it from the state. */
  revokes?: boolean;
  /** Only `--replace` replaces it. */
  replaceOnlyOnRequest?: boolean;
}

/** A place in a spec that contains the id of another object. */
export interface ReferenceField<P = string> {
  /** Keys with dots between them, and `[]` for each entry of a list, as in `resources[].fileId`. */
  path: P;
  /** The `type` of the kind that it names. */
  target: string;
  /** The key beside the id that pins one version of the target, if the reference can be pinned. */
  versionKey?: string;
  /** If no two targets of this list may have contents of the same name, gives the error for two that do. */
  describeNameClash?(this: void, name: string, first: string, second: string): string;
}

/** Every path to a value inside `T`, as `ReferenceField.path` spells it. */
type Path<T> = string extends keyof T
  ? string
  : { [K in keyof T & string]: `${K}${PathBelow<T[K]>}` }[keyof T & string];
type PathBelow<T> = T extends readonly (infer Entry)[]
  ? `[]${PathBelow<Entry>}`
  : T extends object
    ? `.${Path<T>}`
    : "";
