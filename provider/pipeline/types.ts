// Reports are plain data: `--format json` prints them as they are. No report contains a secret of the stack.

import type { RuleException, RulesReview, Violation } from "../access/rules/types";

/** A capability whose level differs. `allow` runs unasked. */
export interface CapabilityChange {
  name: string;
  from: "off" | "ask" | "allow";
  to: "off" | "ask" | "allow";
}

/** A widening that is not a capability's level: a new skill, say, or a server's new URL. */
export interface GrantSummary {
  field: string;
  /** As in "gains skill review". */
  summary: string;
}

export interface ResourceName {
  urn: string;
  /** The class, as in "Agent". For another provider's resource, the whole Pulumi type. */
  type: string;
  name: string;
}

/** An agent, a deployment or a live session whose access changes with another resource. It may be outside the stack. */
export interface ReachedSubject {
  type: "Agent" | "Deployment" | "Session";
  name: string;
  /** The names of the objects between the resource and the subject. */
  via: string[];
  widens: boolean;
  /** As in "reaches Agent lead, through its roster". */
  summary: string;
  /** The same in short lines. A subject that the plan creates has none, since its own row says what it gets. */
  lines: string[];
}

/** How one resource differs. */
export interface Difference extends ResourceName {
  /** Absent for an object that does not exist yet. */
  id?: string;
  /** The whole difference in one line, widening first. */
  summary: string;
  widens: boolean;
  capabilities: { before: Record<string, string>; after: Record<string, string>; changes: CapabilityChange[] };
  grants: GrantSummary[];
  /** The texts that differ and are not secret, each as the lines of a unified diff. */
  texts: { field: string; diff: string[] }[];
  /** Whom the difference reaches, widening first. Absent if it reaches nobody. */
  reaches?: ReachedSubject[];
}

/**
 * One value that changes, such as `["mcpServers", "github", "url"]`. A side that lacks the value has no key. A secret is
 * "[secret]" or "[new secret]", the id of a new object is its URN, and any other unknown value is Pulumi's own sentinel.
 */
export interface ValueChange {
  path: string[];
  from?: unknown;
  to?: unknown;
}

export interface PlannedChange extends Difference {
  action: "create" | "adopt" | "update" | "replace" | "delete";
  /** The name of its parent, if that is a component. */
  parent?: string;
  /** The change in short lines, with old and new values. `texts`, `files`, `reaches` and `reverts` have the rest. */
  lines: string[];
  /** All that the change does to the object and to the resource's options. Under a saved plan, the apply may do only these. */
  leaves: ValueChange[];
  /** The object's version before the change. */
  version?: number;
  /** The fields that are not known until the apply, and so may grant anything. */
  unknown: string[];
  /** Set if it changes what runs in the sandbox. */
  changesCode?: true;
  /** Set if it changes the instructions that the model gets. */
  changesPrompt?: true;
  /** For a skill whose content changes, the paths that differ from the live version, if that could be read. */
  files?: { added: string[]; changed: string[]; removed: string[] };
  /** For each `mcp:<server>/*` that it newly grants, the tools of `qoder.lock.json` that this covers. */
  wildcards?: Record<string, string[]>;
  /** Set on a replacement that happens only if a value that is not known yet turns out changed. */
  uncertain?: true;
  /** Set on a replacement of an object that differs from the state. If that fails after its delete, it needs a new plan. */
  stateIsBehind?: true;
  /** Set on an adoption that changes none of the object's fields. */
  noop?: true;
  reverts?: RevertedEdit;
}

/** A change made outside Pulumi that an apply would undo. */
export interface RevertedEdit {
  summary: string;
  /** The object's version or time of change. For an object that was archived or deleted, its id. */
  revision: string;
  /** The paths and the capabilities that were edited. */
  paths: string[];
  capabilities: CapabilityChange[];
}

export interface Changes {
  /** Widening first, and among those, the ones with the most at stake. */
  changes: PlannedChange[];
  /** The changes to the stack's outputs. */
  outputs: ValueChange[];
  unchanged: number;
}

export interface PlanReport extends Changes {
  /** Rises when a key is removed or changes its meaning. Keys may be added without that. */
  format: 1;
  report: "plan";
  /** The version of pulumi-qoder that made it. No other applies it. */
  release: string;
  stack: string;
  /** The options `target` and `replace` with which it was made. An apply of this plan uses them too. */
  target?: string[];
  replace?: string[];
  widens: boolean;
  /** Whether anything is deleted or replaced. */
  destroys: boolean;
  /** Whether what runs in a sandbox changes: a skill, a script, packages, variables, a checkout or a file. */
  changesCode: boolean;
  /** Whether the model or its instructions change: `system`, the model, first messages, a custom tool or a store's instructions. */
  changesPrompt: boolean;
  /**
   * What breaks a rule after the apply: each subject of the stack, and any other for which the plan is the cause.
   * One that `isNew` and is not `excepted` stops the apply.
   */
  violations: Violation[];
  /** Set if an apply would stop whoever approves: the plan breaks a rule, or has a removal that is refused. */
  blocked?: true;
  /** Absent if there is no rules file. */
  rules?: RulesReview;
  warnings: string[];
  /** The access that the plan shows, for `apply`. Its shape is private. */
  access: object;
}

/** A change made outside Pulumi that an apply left in place. It is still drift. */
export interface KeptEdit extends ResourceName {
  summary: string;
}

/** One reason why an apply wrote nothing. `urn` is empty for a subject outside the stack. */
export interface Stop extends ResourceName {
  /**
   * `drift`: it would undo a change made outside Pulumi. `plan`: the saved, confirmed or own plan does not have this
   * change. `exact`: a change of the saved plan is left out, or a value is not known. `fail-on`: see `failOn`.
   * `removal`: it would lose what the stack does not declare.
   * `rule`: it adds or worsens a violation of the rules file.
   */
  gate: "drift" | "plan" | "exact" | "fail-on" | "removal" | "rule";
  reason: string;
}

export interface ApplyReport {
  format: 1;
  report: "apply";
  stack: string;
  /** Unless it is `applied`, nothing was written. `declined` means that `confirm` said no. */
  outcome: "applied" | "stopped" | "declined";
  plan: PlanReport;
  /** What the engine did, if the outcome is `applied`. It may be less than `plan`. */
  result?: Changes;
  /** With `onDrift: "keep"`, the edits that it left in place, if the outcome is `applied`. */
  kept?: KeptEdit[];
  stops: Stop[];
  /** The plan's warnings, and those of the update. */
  warnings: string[];
}

export interface DriftedResource extends Difference {
  /** `replacing` means that an earlier run began to replace it, and did not finish. */
  status: "changed" | "archived" | "deleted" | "replacing";
}

/** A resource that uses an older version of an agent, and so the tools that the agent had then. */
export interface LaggingPin extends ResourceName {
  /** The agent's name in the stack, or else its id. "[secret]" if the field is. */
  agent: string;
  pinned: number;
  latest: number;
  /** The program names this very version, so it does not count as drift. */
  deliberate: boolean;
}

export interface UnmanagedObject {
  /** The class, as in "Credential". */
  type: string;
  id: string;
  name: string;
  /** It has this stack's marker, but the state lacks it: an interrupted run created it. */
  orphan: boolean;
  /** The object that contains it: a credential's vault. */
  parent?: { type: string; id: string; name: string };
}

export interface DriftReport {
  format: 1;
  report: "drift";
  stack: string;
  drifted: boolean;
  /** Widening first. */
  changes: DriftedResource[];
  pins: LaggingPin[];
  /** Empty unless it was asked for. */
  unmanaged: UnmanagedObject[];
  /** The unmanaged objects that an exception in the rules file covers. They are no drift. */
  excepted: (UnmanagedObject & { exception: RuleException })[];
  checked: number;
  /** Other providers' resources. */
  unchecked: ResourceName[];
  warnings: string[];
}

export type Report = PlanReport | ApplyReport | DriftReport;

/** What `failOn` can stop at. */
export type PlanGate = "widening" | "destroy" | "code" | "prompt";

export interface PlanOptions {
  /**
   * The path of the rules file.
   *
   * @default qoder.rules.yaml beside Pulumi.yaml, if there is one
   */
  rules?: string;
  /** Works only on these resources. Each is a URN, or an address such as `agents/reviewer`. */
  target?: string[];
  /** Replaces these resources, although nothing requires it. They are named as for `target`. */
  replace?: string[];
  /** How many resources the engine works on at once. By default, four for each core. */
  parallel?: number;
  /** CrossGuard policy packs to run, by path. A mandatory violation fails the call. */
  policyPacks?: string[];
  /** A config file for each of `policyPacks`, in their order. */
  policyPackConfigs?: string[];
  /** Asks the engine to finish the steps under way and stop. The call then fails. */
  signal?: AbortSignal;
}

export interface ApplyOptions extends PlanOptions {
  /** An earlier result of `plan`, which may have been through JSON. Only its changes are written. */
  plan?: PlanReport;
  /**
   * What to do if the apply would undo a change made outside Pulumi. By default it stops, unless `plan` shows that
   * same change being undone. `fail` stops even then. `keep` writes only the program's own changes,
   * and leaves the rest as drift.
   */
  onDrift?: "fail" | "revert" | "keep";
  /** Also stops if a change of `plan` is left out, or if a value that could grant something is not known. */
  exact?: boolean;
  /** Stops if the apply would widen access, destroy something, or change code or a prompt. */
  failOn?: PlanGate[];
  /** Writes the state once, at the end. Much faster for a large stack on a self-managed backend. */
  skipCheckpoints?: boolean;
  /** Asked once the gates have passed, if there are changes. After a yes, the plan counts as a saved plan. */
  confirm?: (plan: PlanReport) => boolean | Promise<boolean>;
  /** Called as each change is made. `total` falls when a planned change turns out not to be needed. */
  onProgress?: (progress: { change: PlannedChange; done: number; total: number }) => void;
  /** Called with each warning as it arises, so that none is lost if the apply fails. */
  onWarning?: (warning: string) => void;
}

export interface DriftOptions {
  /**
   * The path of the rules file, whose exceptions to `unmanaged` apply.
   *
   * @default qoder.rules.yaml beside Pulumi.yaml, if there is one
   */
  rules?: string;
  /** Also lists the account's agents that no stack manages. */
  unmanaged?: boolean;
  /** Also lists the unmanaged objects of every kind, except the vendor's skills, sessions' files and memories. */
  account?: boolean;
  /**
   * How many objects are read by id at once.
   * @default 16
   */
  parallel?: number;
}
