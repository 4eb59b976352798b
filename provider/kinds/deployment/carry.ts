import { asObject, asObjects, isObject, jsonEqual, type JsonObject, omit } from "../../core/json";
import { snakeCase } from "../../core/text";
import { carry, type Refused } from "../carry";
import type { Observed, Raw } from "../kind";
import { toCamel, toSnake } from "../wire";
import { type DeploymentSpec, mountKey, TOKEN_KEYS } from "./definition";

// The keys that this package manages, or knows to be read-only, in each object that an update replaces whole.
const SCHEDULE_KEYS = ["type", "expression", "timezone", "upcoming_runs_at", "last_run_at"];
const BUDGET_KEYS = ["type", "max_credit_cost"];
const WIRE_TOKEN_KEYS = TOKEN_KEYS.map(snakeCase);
const LIST_KEYS = {
  resources: ["type", "file_id", "memory_store_id", "access", "instructions", "url", "checkout", ...WIRE_TOKEN_KEYS],
  initialEvents: ["type", "content", "description", "rubric"],
} satisfies Raw<DeploymentSpec>;

/** Two entries with the same identity are one entry, before and after a change. An event has only its `type`. */
const identity = (entry: JsonObject): string => mountKey(asObject(toCamel(entry)));

/** Adds the live deployment's unmanaged keys to each object that the patch replaces. */
export function withUnmanagedKeys(patch: JsonObject, { spec, reply = {} }: Observed, refused: Refused): JsonObject {
  const whole = { ...patch };
  if (isObject(patch.schedule)) whole.schedule = carry(patch.schedule, reply.schedule, SCHEDULE_KEYS, refused);
  if (isObject(patch.budget)) whole.budget = carry(patch.budget, reply.budget, BUDGET_KEYS, refused);
  for (const [field, known] of Object.entries(LIST_KEYS)) {
    const key = snakeCase(field);
    if (patch[key] === undefined) continue;
    // The spec's entries are in the reply's order. `mount_path` and `max_iterations` are managed only if it has them.
    const [sent, live] = [asObjects(patch[key]), asObjects(reply[key])];
    const managed = asObjects(toSnake(spec[field]));
    const positions = matchEntries(sent, managed);
    whole[key] = sent.map((entry, index) => {
      const at = positions[index] ?? -1;
      return carry(entry, live[at], [...known, ...Object.keys(managed[at] ?? {})], refused);
    });
  }
  return whole;
}

/** Gives the position of the live entry that matches each entry that is sent. Unchanged entries are matched first. */
function matchEntries(sent: JsonObject[], live: JsonObject[]): (number | undefined)[] {
  const free = new Map(live.entries());
  const take = (matches: (entry: JsonObject) => boolean): number | undefined => {
    const [position] = [...free].find(([, entry]) => matches(entry)) ?? [];
    if (position !== undefined) free.delete(position);
    return position;
  };
  const unchanged = sent.map((entry) => take((other) => jsonEqual(omit(entry, WIRE_TOKEN_KEYS), other)));
  return sent.map((entry, index) => unchanged[index] ?? take((other) => identity(other) === identity(entry)));
}
