import type { RuleSet } from "../access/rules/types";
import type { Lock } from "../access/tools/lock";
import { Account } from "../account/account";
import { MarkerIndex } from "../account/markers";
import { forcedIdsIn, type ReferrerListings } from "../account/removals";
import { QoderClient } from "../api/client";
import { credentialTexts, onDriftIn, type Settings } from "../api/settings";
import { loadMasker, type Masker } from "../core/secret-texts";
import { printable } from "../core/text";
import { readLock } from "../files/project/lock";
import type { Kind, Observed } from "../kinds/kind";
import type { Channel } from "../records/channel";
import { Gate } from "./gate";
import { Notes } from "./notes";

export interface RunOptions {
  /** It is called on first use, because the engine does not wait for `configure`. */
  settings: () => Settings;
  print: (line: string) => void;
  retryDelayMs?: number;
  /** A folder of the Pulumi project, from which `qoder.lock.json` is found. */
  folder?: string;
  /** Reads the project's rules file, if it has one. */
  loadRules?: () => Promise<RuleSet | undefined>;
  /** The ids in `QODER_FORCE_DESTROY`, which may be removed whatever that loses. */
  forceDestroy?: readonly string[];
  /** `QODER_RECOVER=1` says that an object with a new resource's marker was left by an interrupted run of this stack. */
  recover?: boolean;
  /** The markers of the resources whose create the state has pending, which proves the same for each. */
  pendingCreates?: readonly string[];
  /** Leads to `pulumi-qoder plan` or `apply`, if one of them started the engine. */
  channel?: Channel;
  /** The operation is the preview that `pulumi-qoder plan` runs. */
  planning?: boolean;
  /** The run keeps every outside edit: `--on-drift keep`, or `QODER_ON_DRIFT=keep`. */
  keepDrift?: boolean;
  /** The run may give back access that was taken away outside Pulumi: `QODER_ON_DRIFT=revert`. */
  revertDrift?: boolean;
  /** By id, the version at which the plan of `pulumi-qoder apply` saw each pinned agent that the state lacks. */
  plannedVersions?: Record<string, number>;
}

/** Reads the variables with which a user lets one run go past a refusal. */
export function overridesIn(env: Record<string, string | undefined>): Partial<RunOptions> {
  const onDrift = onDriftIn(env);
  return {
    forceDestroy: forcedIdsIn(env),
    recover: ["1", "true"].includes(env.QODER_RECOVER ?? ""),
    keepDrift: onDrift === "keep",
    revertDrift: onDrift === "revert",
  };
}

/** What all resources of one engine operation share. A provider process serves exactly one operation. */
export class Run {
  /** What the run has learned of each resource and object. */
  readonly notes = new Notes();
  /** The first resource that declared each `uniqueKey`. */
  readonly uniqueKeys = new Map<string, { owner: string; name: string }>();
  /** Each collection is listed once for each purpose. */
  readonly listings = {
    /** The objects that a killed run may have left. */
    markers: new MarkerIndex((collection) => this.api.pages(collection)),
    /** By collection, the objects among which a plan looks for a name that is taken. */
    siblings: new Map<string, Promise<Observed[]>>(),
    referrersBeforeReplacement: new Map() as ReferrerListings,
    /** The deletes list again, since they come at the end of the run. */
    referrersAtDelete: new Map() as ReferrerListings,
  };
  private readonly printed = new Set<string>();
  private opened?: Account;
  private locked?: { lock?: Lock };
  /** The secrets of every resource so far, and the credential. */
  private readonly secrets = new Set<string>();
  private readonly plainTexts = new Set<string>();
  private loadedRules?: Promise<RuleSet | undefined>;
  private loadedMasker?: Promise<Masker>;
  /** Settles once every line so far has been masked and printed. */
  printing: Promise<void> = Promise.resolve();

  readonly options: RunOptions;
  /** There is none under plain `pulumi`. */
  readonly gate?: Gate;

  constructor(options: RunOptions) {
    const request = options.channel?.request;
    const { mode, keepDrift, plannedVersions, pendingCreates } = request ?? {};
    // The command gates all drift itself, before the update.
    const requested = { planning: mode === "plan", keepDrift, revertDrift: true, plannedVersions, pendingCreates };
    this.options = request ? { ...options, ...requested } : options;
    this.gate = options.channel && new Gate(options.channel);
  }

  get account(): Account {
    const { settings, retryDelayMs } = this.options;
    return (this.opened ??= new Account(new QoderClient(settings(), { retryDelayMs })));
  }

  get api(): QoderClient {
    return this.account.api;
  }

  get lock(): Lock | undefined {
    const { folder } = this.options;
    return (this.locked ??= { lock: folder === undefined ? undefined : readLock(folder) }).lock;
  }

  async rules(): Promise<RuleSet | undefined> {
    return (this.loadedRules ??= this.options.loadRules?.());
  }

  /** Prints a line once. It reaches the user with no URN, so it must name its resource. */
  print(line: string): void {
    if (this.printed.has(line)) return;
    this.printed.add(line);
    this.printing = this.masker().then((mask) => this.options.print(printable(mask(line))));
  }

  addSecrets(texts: readonly string[]): void {
    for (const text of texts) if (!this.plainTexts.has(text)) this.secrets.add(text);
  }

  /** Pulumi marks a whole argument as secret. These texts are not, such as a plain variable beside a secret one. */
  addPlainTexts(texts: readonly string[]): void {
    for (const text of texts) {
      this.plainTexts.add(text);
      this.secrets.delete(text);
    }
  }

  /** Masks the run's secrets, and any key or token. Its patterns are loaded only if something is printed. */
  masker(): Promise<Masker> {
    for (const text of this.opened ? credentialTexts(this.api.settings) : []) this.secrets.add(text);
    return (this.loadedMasker ??= loadMasker(this.secrets));
  }
}

/** One resource's part in a run. */
export interface Job {
  run: Run;
  kind: Kind;
  name: string;
}

export function warn({ run, name }: Job, ...texts: string[]): void {
  for (const text of texts) run.print(`warning: ${name}: ${text}`);
}

/** Says what a step would do, in a plain preview. Two components may each have a `worker`, so the parent is named too. */
export function printPreview({ run, name }: Job, parentName: string | undefined, summary: string): void {
  // A plan has a row for the step instead.
  if (!run.gate) run.print(`${name}${parentName ? ` (in ${parentName})` : ""}: ${summary}`);
}
