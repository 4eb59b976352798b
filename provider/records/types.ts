// `plan` and `apply` exchange these values with the provider process.
import type { Settings } from "../api/settings";
import type { Spec } from "../core/fields";
import type { Observed } from "../kinds/kind";

/** One value that changes, such as `["mcpServers", "github", "url"]`. A side that lacks the value leaves its key out. */
export interface Leaf {
  path: string[];
  from?: unknown;
  to?: unknown;
}

/** What the provider would do to one resource. Its specs are redacted, so it contains no declared secret. */
export interface StepRecord {
  urn: string;
  /** The kind's `type`, as in "Agent". */
  type: string;
  /** The fingerprint of the account that the resource is in. */
  account: string;
  action: "same" | "create" | "adopt" | "update" | "replace";
  /** The object that exists. For a create, the one that the state names and that is gone. */
  id?: string;
  /** The program keeps that id secret. */
  hasSecretId?: true;
  /** The live object. For `same`, only the fields that bear on access or that rules read. */
  before?: Spec;
  /** The object as the step leaves it. */
  after?: Spec;
  /** The changes to the arguments that are not sent to Qoder, such as `onDelete`. */
  settings?: Leaf[];
  /** The live object's version and time of change. */
  version?: number;
  updatedAt?: string;
  /** The version in the state, if the live one is another. */
  recordedVersion?: number;
  /** The state is behind the live object, so the update must read it again. */
  isStale?: true;
  /** The agents whose new versions the resource's pins move along with. */
  follows?: string[];
  /** The value of each placeholder that is known by now: another resource's id, or its version. */
  references?: Record<string, unknown>;
  /** The fields in which a secret value grants more. The redacted specs cannot show that. */
  secretGains?: string[];
  /** The metadata that others have set on the object. Rules select by it, and no report prints it. */
  otherLabels?: Spec;
  /** By name, the hosts of the MCP servers, if a URL is secret. Rules are judged by these, and no report prints them. */
  secretHosts?: Record<"before" | "after", Record<string, string>>;
  /** The live object without the outside edits that the step undoes, if it undoes any. */
  withoutEdits?: Spec;
  /** A summary of the outside edits that `--on-drift keep` leaves in place. */
  kept?: string;
  /** The object as it was before a run of this stack failed halfway through changing or replacing it. */
  beforeFailure?: Spec;
  /** For each argument that starts or stops being secret, whether it is secret afterwards. */
  secrecy?: Record<string, boolean>;
  /** Another live object has the name or path that this one needs. `marker` is that object's ownership marker. */
  clash?: { field: string; id: string; marker?: string; isEnforced?: true };
  /** The resource's name in the state, if an alias gives it another name or parent. */
  renamedFrom?: string;
  /** A replacement happens only if a value that is not known yet turns out changed. */
  uncertain?: true;
  /** The files of a skill that differ from the live version. */
  files?: FileChange[];
  /** The locked tools that each newly granted `mcp:<server>/*` covers. */
  wildcards?: Record<string, string[]>;
}

/** It has no texts if the file is binary, or is too large to read in a report. An absent file's text is "". */
export interface FileChange {
  path: string;
  status: "added" | "changed" | "removed";
  from?: string;
  to?: string;
}

/** What the command tells the provider about one run of the engine. */
export interface GateRequest {
  /** `plan` records each step, `update` checks each against `approved`, and `refresh` is for other providers only. */
  mode: "plan" | "update" | "refresh";
  keepDrift?: boolean;
  /** The URNs to replace, although nothing requires it. */
  replace?: string[];
  approved?: StepRecord[];
  /** The ids of the objects that the update may archive or delete. */
  removals?: string[];
  /** The markers of the resources whose create the state has pending. */
  pendingCreates?: string[];
  /** By id, the version at which the plan saw each pinned agent that the state lacks. */
  plannedVersions?: Record<string, number>;
}

/** The objects that the command has read in one account, for the provider of a plan. */
export interface AccountObjects {
  /** The account's fingerprint. */
  account: string;
  /** The headers that it sent, which can change what a reply has. */
  betaHeaders: string[];
  objects: Observed[];
}

/** A step that differs from the plan. A removal has no `urn`, since the engine gives the provider none. */
export interface Refusal {
  urn?: string;
  type: string;
  name: string;
  reason: string;
}

/** One line of the records file. A later `step` for a URN takes the place of an earlier one. */
export type Entry =
  | { step: StepRecord }
  | { refusal: Refusal }
  /** The command reads an account with the provider's own settings, which only the engine may know, as under Pulumi ESC. */
  | { settings: Settings }
  /** An object was not found, and nothing shows that the credential belongs to the stack's account. */
  | { unseenAt: string };
