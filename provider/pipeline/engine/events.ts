import type { EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation";
import { isDebugLine, printDebugLine } from "../../api/debug";
import { UserError } from "../../core/errors";

export type Step = StepEventMetadata;

/** Collects what one run of the engine reported, except `debug` lines, which contain secrets in plain. */
export class EventLog {
  /** Every step except the refreshes, in the order in which they began. */
  readonly steps: Step[] = [];
  /** The same steps once they have succeeded, with their outputs. */
  readonly finished: Step[] = [];
  readonly failed: Step[] = [];
  /** The refreshes, by URN. `old` is the prior state, and `new` the live object, if it exists. */
  readonly refreshes = new Map<string, Step>();
  readonly warnings = new Set<string>();
  private readonly refreshing = new Set<string>();
  private readonly errors = new Set<string>();
  private readonly stderr: string[] = [];
  private received = 0;
  private lastSequence = -1;
  private hasSummary = false;

  constructor(private readonly onWarning?: (warning: string) => void) {}

  add(event: EngineEvent): void {
    const {
      sequence,
      summaryEvent,
      resourcePreEvent,
      resOutputsEvent,
      resOpFailedEvent,
      diagnosticEvent,
      policyEvent,
    } = event;
    this.received++;
    this.lastSequence = Math.max(this.lastSequence, sequence);
    if (summaryEvent) this.hasSummary = true;
    const [begun, ended] = [resourcePreEvent, resOutputsEvent].map((it) => it && withoutNulls(it.metadata));
    if (begun?.op === "refresh") this.refreshing.add(begun.urn);
    else if (begun) this.steps.push(begun);
    // In `pulumi refresh`, a step ends under the name of its result: same, update or delete.
    if (ended && this.refreshing.delete(ended.urn)) this.refreshes.set(ended.urn, ended);
    else if (ended) this.finished.push(ended);
    if (resOpFailedEvent) this.failed.push(resOpFailedEvent.metadata);
    if (policyEvent) {
      const text = `${policyEvent.policyName}: ${policyEvent.message.trim()}`;
      if (policyEvent.enforcementLevel === "mandatory") this.errors.add(text);
      else this.warn(text);
    }
    const message = diagnosticEvent?.message.trim() ?? "";
    if (diagnosticEvent?.severity === "error") this.errors.add(message);
    if (diagnosticEvent?.severity === "warning") this.warn(message);
    if (diagnosticEvent?.severity === "info#err") {
      // A dynamic provider can warn only through its stderr.
      for (const line of message.split("\n")) {
        if (line.startsWith("warning: ")) this.warn(line.slice("warning: ".length));
        else if (isDebugLine(line)) printDebugLine(line);
        else this.stderr.push(line);
      }
    }
  }

  /** The refresh that came before a step. A resource that is being renamed was refreshed under its former URN. */
  refreshBefore({ urn, old }: Step): Step | undefined {
    return this.refreshes.get(old?.urn ?? urn) ?? this.refreshes.get(urn);
  }

  /** Why the run failed, if the engine got far enough to say. */
  failure(): string | undefined {
    const errors = [...this.errors].filter((error) => !/^(preview|update|refresh) failed$/.test(error));
    // A program that crashes leaves its reason on stderr, and the engine reports only its exit code.
    const crashed = errors.some((error) => error.includes("exited with non-zero exit code"));
    return [...errors, ...(crashed ? this.stderr.slice(-30) : [])].join("\n") || undefined;
  }

  /** The engine and the SDK both drop an event that they cannot pass on. A plan that lacks a step must fail. */
  assertComplete(): void {
    if (this.hasSummary && this.received === this.lastSequence + 1) return;
    throw new UserError("Some of the engine's events were lost, so its work cannot be reported in full. Run again.");
  }

  private warn(text: string): void {
    if (!this.warnings.has(text)) this.onWarning?.(text);
    this.warnings.add(text);
  }
}

/** The engine sends null where the SDK's types promise an absent key. */
function withoutNulls(step: Step): Step {
  const sideOf = (side: Step["old"]): Step["old"] =>
    side ? { ...side, inputs: side.inputs ?? {}, outputs: side.outputs ?? {} } : undefined;
  return { ...step, old: sideOf(step.old), new: sideOf(step.new), diffs: step.diffs ?? undefined };
}
