import { randomUUID } from "node:crypto";

let serial = Date.now() * 100;

/** Returns the prefix and 20 lowercase letters and digits. Of two such ids, the later one sorts after the earlier. */
export function newId(prefix: string): string {
  return `${prefix}_00${(serial++).toString(36).padStart(10, "0")}${randomUUID().slice(-8)}`;
}

/** Returns an id in the service's form of before July 2026, which sorts above every id that `newId` gives. */
export const legacyId = (prefix: string): string => newId(prefix).replace("_00", "_019e");

/** Gives a key by which ids of both forms sort by age. */
export const ageKey = (id: string): string => id.replace("_019e", "_00");

let lastMicros = 0;

/** Epoch microseconds. Two calls in one millisecond still differ, so an edit always changes `updated_at`. */
export function nowMicros(): number {
  const millis = Date.now();
  lastMicros = Math.floor(lastMicros / 1000) === millis ? lastMicros + 1 : millis * 1000;
  return lastMicros;
}

/** RFC 3339 with trailing zeros dropped, so that timestamps, like the service's, do not sort as text. */
export function timestamp(micros = nowMicros()): string {
  const fraction = `.${String(micros % 1e6).padStart(6, "0")}`.replace(/\.?0*$/, "");
  return `${new Date(micros / 1000).toISOString().slice(0, 19)}${fraction}Z`;
}
