// The provider reads the lock in every preview, so this file checks it without zod.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Lock, LOCK_FILE } from "../../access/tools/lock";
import { errorMessage, UserError } from "../../core/errors";
import { asObject, isObject, parseJson } from "../../core/json";
import { TEXT_LIST } from "../../core/options";
import { printableJson } from "../../core/render";
import { findBesideProject } from ".";

/** Each of a thousand files may ask for the lock, so the same text is not parsed again. */
let last = { text: "", data: undefined as unknown };

/** Reads the lock of the project that `folder` is in. Most projects have none. */
export function readLock(folder: string): Lock | undefined {
  const path = findBesideProject(folder, LOCK_FILE);
  if (path === undefined) return undefined;
  const text = withLockErrors("read", () => readFileSync(path, "utf8"));
  if (text !== last.text) last = { text, data: parseJson(text.replace(/^\uFEFF/, "")) };
  const { data } = last;
  if (isLock(data)) return data;
  if (Number(asObject(data).format) > 1) {
    throw new UserError(`${LOCK_FILE} was written by a newer release of pulumi-qoder. Install that release.`);
  }
  throw new UserError(
    `${LOCK_FILE} is damaged, perhaps by a merge. Restore it from Git, and run \`pulumi-qoder catalog --update\`.`,
  );
}

/** Invisible characters are written as escapes, so that a server cannot hide text from the reviewer of a diff. */
export function writeLock(project: string, lock: Lock): void {
  const escape = (text: string): string =>
    text.replace(/[^]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const text = printableJson(lock).replace(/\p{Default_Ignorable_Code_Point}/gu, escape);
  withLockErrors("written", () => writeFileSync(join(project, LOCK_FILE), text));
}

function withLockErrors<T>(verb: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new UserError(`${LOCK_FILE} could not be ${verb}: ${errorMessage(error)}`);
  }
}

function isLock(data: unknown): data is Lock {
  const isListOf = (list: unknown, ...texts: string[]): list is Record<string, unknown>[] =>
    Array.isArray(list) && list.every((item) => isObject(item) && texts.every((key) => typeof item[key] === "string"));
  const { format, servers, snorbe } = asObject(data);
  return (
    format === 1 &&
    isListOf(snorbe, "id", "description") &&
    isListOf(servers, "name", "origin") &&
    servers.every(({ tools, stacks = [] }) => isListOf(tools, "name") && TEXT_LIST.accepts(stacks))
  );
}
