import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pick, stableJson } from "../../../provider/model/json";
import { checkout } from "../../../scripts/system.mjs";
import { type Changes, digest } from "./records";

/** One thing that the real engine was asked to do, and all that came of it. */
export interface Call {
  request: unknown;
  /** Digests of the project's files and of the emulator's objects when the call was made. */
  given: { files: string; account: string };
  events: any[];
  result?: unknown;
  error?: string;
  /** The write requests that the emulator got, and what they did to its objects. */
  writes: { method: string; path: string }[];
  records: Changes;
  /** The exported state and the config afterwards. Absent if the call cannot change them. */
  state?: any;
  config?: any;
}

const RESOURCE_KEYS = [
  ...["urn", "type", "id", "inputs", "outputs"],
  ...["custom", "external", "delete", "pendingReplacement", "initErrors", "protect", "retainOnDelete"],
];

function trimResource(resource) {
  const hasOwnProvider = resource?.provider && !resource.provider.includes("::default::");
  return resource && pick(resource, hasOwnProvider ? [...RESOURCE_KEYS, "provider"] : RESOURCE_KEYS);
}

export const trimState = ({ resources = [], pending_operations = [] }) => ({
  resources: resources.map((resource) => ({ ...trimResource(resource), ...pick(resource, ["provider"]) })),
  pending_operations: pending_operations.map(({ type, resource }) => ({ type, resource: trimResource(resource) })),
});

/** Keeps the steps, the warnings, the errors and the end of the run. The rest varies with the machine. */
export function trimEvent(event): object[] {
  for (const key of ["resourcePreEvent", "resOutputsEvent"]) {
    const step = event[key]?.metadata;
    if (!step) continue;
    const sides = { old: trimResource(step.old), new: trimResource(step.new) };
    return [{ [key]: { metadata: { ...pick(step, ["op", "urn", "type", "keys", "diffs"]), ...sides } } }];
  }
  if (event.summaryEvent) return [{ summaryEvent: {} }];
  if (event.policyEvent) return [pick(event, ["policyEvent"])];
  const { severity, message } = event.diagnosticEvent ?? {};
  if (severity === "warning" || severity === "error") return [{ diagnosticEvent: { severity, message } }];
  const warnings = severity === "info#err" ? (message.match(/^warning: .*/gm) ?? []) : [];
  return warnings.map((message) => ({ diagnosticEvent: { severity, message } }));
}

/** Matches the random ids of providers and requests, but not the engine's sentinel for an unknown value. */
const UUID = /(?!04da6b54-80e4-46f7)\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g;

/** `local` holds the texts that differ from run to run, such as the emulator's address, by their placeholders. */
export function makePortable(call: Call, local: Record<string, string>): Call {
  let text = JSON.stringify(call, (key, value) => (key === "__provider" ? "<source>" : value)).replace(UUID, "<uuid>");
  for (const [placeholder, value] of Object.entries(local)) text = text.replaceAll(value, placeholder);
  return JSON.parse(text);
}

export function makeLocal(call: Call, local: Record<string, string>): Call {
  let text = JSON.stringify(call);
  for (const [placeholder, value] of Object.entries(local)) text = text.replaceAll(placeholder, () => value);
  return JSON.parse(text);
}

/** What two runs of one call must agree on. Steps run in any order, and a run that fails may stop at any of them. */
export function comparable({ events, error, writes, state, ...rest }: Call) {
  const sorted = (list: unknown[] = []) =>
    list
      .map((entry) => stableJson(entry))
      .sort()
      .map((text) => JSON.parse(text));
  return {
    ...rest,
    events: error === undefined ? sorted(events) : "failed",
    writes: sorted(writes),
    resources: sorted(state?.resources),
    pending: sorted(state?.pending_operations),
  };
}

// A recording is JSON Lines: a `call`, and then each `event` of it. The engine repeats a resource's properties many
// times, so each distinct set is written once as a `value`, and is referred to as "#" and its digest.

const SHARED = ["old", "new", "inputs", "outputs"];
const fileOf = (name: string) => join(checkout, "test/fixtures/recordings", `${name}.jsonl`);

export function writeRecording(name: string, calls: Call[]): void {
  const lines = new Set<string>();
  const share = (key, value) => {
    if (!SHARED.includes(key) || typeof value !== "object" || value === null) return value;
    const content = JSON.parse(JSON.stringify(value, share));
    const reference = `#${digest(content)}`;
    lines.add(JSON.stringify({ value: reference, is: content }));
    return reference;
  };
  const body = calls.flatMap(({ events, ...call }) => [{ call }, ...events.map((event) => ({ event }))]);
  const text = body.map((line) => JSON.stringify(line, share));
  mkdirSync(dirname(fileOf(name)), { recursive: true });
  writeFileSync(fileOf(name), `${[...lines, ...text].join("\n")}\n`);
}

/** A scenario that was never recorded has no calls. */
export function readRecording(name: string): Call[] {
  const lines = existsSync(fileOf(name)) ? readFileSync(fileOf(name), "utf8").trim().split("\n") : [];
  const values = new Map<string, unknown>();
  const calls: Call[] = [];
  for (const line of lines) {
    const { value, is, call, event } = JSON.parse(
      line,
      (key, part) => (SHARED.includes(key) && values.get(part)) || part,
    );
    if (value) values.set(value, is);
    if (call) calls.push({ ...call, events: [] });
    if (event) calls.at(-1)!.events.push(event);
  }
  return calls;
}
