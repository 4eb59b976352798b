// Under `pulumi-qoder plan` the provider records each step, and under `apply` it refuses any step that differs from its
// record. The provider has the plain values and makes the write, so nothing can change between the check and the request.
import { declaredPaths, diffSpecs } from "../core/changes";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { jsonEqual, type JsonObject, pick } from "../core/json";
import type { Content } from "../kinds/content";
import type { Observed } from "../kinds/kind";
import { findDeparture } from "../records/approval";
import type { Channel } from "../records/channel";
import { withPlaceholders } from "../records/placeholders";
import { hasToken } from "../records/redact";
import type { Entry, GateRequest, StepRecord } from "../records/types";
import type { HiddenInput } from "../state/hidden-input";
import type { ResourceRecord } from "../state/record";
import type { Baseline } from "./read";
import type { Job } from "./run";

/** What `check` learned of a resource. */
export interface Declaration {
  urn: string;
  /** Its spec has a placeholder for each id and version of another resource that is not known yet. */
  record: ResourceRecord;
  references: JsonObject;
  content?: Content;
}

export class Gate {
  readonly request: GateRequest;
  /** The values that the plan knows for placeholders although the engine does not, such as an adopted agent's version. */
  readonly knownValues = new Map<string, unknown>();
  private readonly approvedByUrn: Map<string, StepRecord>;
  private readonly approvedById: Map<string | undefined, StepRecord>;
  private readonly removals: Set<string>;
  /** These are by owner. */
  private readonly declarations = new Map<string, Declaration>();
  private readonly baselines = new Map<string, Baseline>();
  /** The URNs of the resources that are replaced only if an unknown value turns out changed. */
  private readonly uncertain = new Set<string>();
  /** The objects that this run has compared with the program, by id, as they were then. */
  private readonly compared = new Map<string, Spec>();
  private hasSentSettings = false;
  private readAhead?: Promise<Map<string, Observed>>;

  constructor(private readonly channel: Channel) {
    this.request = channel.request;
    const { approved = [], removals } = channel.request;
    this.approvedByUrn = new Map(approved.map((record) => [record.urn, record]));
    this.approvedById = new Map(approved.map((record) => [record.id, record]));
    this.removals = new Set(removals);
  }

  get isPlanning(): boolean {
    return this.request.mode === "plan";
  }

  send(entry: Entry): void {
    this.channel.send(entry);
  }

  /** Notes a resource's arguments. `toRecord` normalizes them once they have their placeholders. */
  declare(
    { run }: Job,
    { owner, urn = "", links }: HiddenInput,
    args: JsonObject,
    content: Content | undefined,
    toRecord: (args: JsonObject) => ResourceRecord,
  ): void {
    if (!this.hasSentSettings) this.send({ settings: run.api.settings });
    this.hasSentSettings = true;
    const linked = links ? withPlaceholders(args, links, (it) => this.knownValues.get(it)) : { args, references: {} };
    this.declarations.set(owner, { urn, record: toRecord(linked.args), references: linked.references, content });
  }

  declarationOf(owner: string): Declaration {
    return this.declarations.get(owner)!;
  }

  /**
   * A plan compares the program with the live object. The update compares it with the state, so that an edit made since
   * the plan causes a conflict and is merged. It reads again only if the state is behind, or the object is to be replaced.
   */
  mustRead(id: string): boolean {
    const approved = this.approvedById.get(id);
    return this.isPlanning || approved?.isStale === true || approved?.action === "replace";
  }

  /** Gives an object as the command read it while the program started, if it read with this provider's settings. */
  async readByCommand({ run }: Job, id: string): Promise<Observed | undefined> {
    const receive = async (): Promise<Map<string, Observed>> => {
      const reads = (await this.channel.receiveObjects?.().catch(() => [])) ?? [];
      const own = reads.find(
        ({ account, betaHeaders }) =>
          account === run.api.fingerprint() && jsonEqual(betaHeaders, run.api.settings.betaHeaders),
      );
      return new Map(own?.objects.map((live) => [live.id, live]));
    };
    return (await (this.readAhead ??= receive())).get(id);
  }

  noteBaseline(owner: string, baseline: Baseline): void {
    this.baselines.set(owner, baseline);
    this.compared.set(baseline.stored.id, baseline.prior.spec);
  }

  baselineOf(owner: string): Baseline | undefined {
    return this.baselines.get(owner);
  }

  isReplacementRequested(owner: string): boolean {
    const { urn } = this.declarationOf(owner);
    return this.request.replace?.includes(urn) === true;
  }

  /** The engine checks a replacement again as a new resource, and its record is made then. */
  noteReplacement(owner: string, isUncertain: boolean): void {
    if (isUncertain) this.uncertain.add(this.declarationOf(owner).urn);
  }

  /** Whether a value is the placeholder of a resource that may keep its object after all. */
  mayStayTheSame(value: unknown): boolean {
    return typeof value === "string" && this.uncertain.has(value);
  }

  approvedFor(urn: string): StepRecord | undefined {
    return this.approvedByUrn.get(urn);
  }

  /** Whether the plan has a step for this object, or removes it. */
  hasPlanned(id: string): boolean {
    return this.approvedById.has(id) || this.removals.has(id);
  }

  /** Throws unless the plan has this step. */
  approve(job: Job, actual: StepRecord): void {
    const reason = findDeparture(job.kind, this.approvedFor(actual.urn), actual);
    if (reason) this.refuse(job, reason, actual.urn);
  }

  approveRemoval(job: Job, id: string): void {
    if (!this.removals.has(id)) this.refuse(job, `removes the ${job.kind.noun}, and the plan does not`);
    // The program has dropped the resource since the plan, so no new object would take this one's place.
    if (this.approvedById.get(id)?.action === "replace" && !this.compared.has(id))
      this.refuse(job, `removes the ${job.kind.noun}, and the plan replaces it`);
  }

  /** A replacement loses whatever the object has, so it must still have what the plan showed. */
  refuseIfEditedSincePlan(job: Job, { id, spec }: Observed): void {
    const { action, before, urn } = this.approvedById.get(id) ?? {};
    if (action !== "replace" || !before) return;
    const { fields, noun } = job.kind;
    // The plan has no plain copy of a field with a secret. This run read that field, and checked it against the plan.
    const withSecrets = Object.keys(before).filter((field) => hasToken(before[field]));
    const expected = { ...before, ...pick(this.compared.get(id) ?? spec, withSecrets) };
    const [edit] = diffSpecs(fields, expected, spec, { declared: declaredPaths(fields, expected), ignored: [] });
    if (edit) this.refuse(job, `replaces a ${noun} whose ${edit.field} was changed after the plan was made`, urn);
  }

  refuse({ kind, name }: Job, reason: string, urn?: string): never {
    this.send({ refusal: { urn, type: kind.type, name, reason } });
    throw new UserError(
      `This step is not the one in the plan (${reason}), so nothing of it was written. The program, its files or the ` +
        `${kind.noun} changed after the plan was made. Plan again, and review the new plan.`,
    );
  }
}
