// Asks whether anything can run through Forward. Every run there starts from a template.

import type { QoderClient } from "../../api/client";
import { ApiError } from "../../api/errors";
import { asUserError, UserError } from "../../core/errors";
import type { ForwardStatus } from "./types";

export interface ForwardAnswer {
  status: ForwardStatus;
  /** Why it is unread, and what to do. */
  reason?: string;
}

const NO_ACCESS = [401, 403, 404];

export async function askForward(api: QoderClient, skip = false): Promise<ForwardAnswer> {
  if (skip) return { status: "skipped" };
  const forward = api.forward();
  try {
    if (!forward || !(await mayUse(forward))) return { status: "not-checked" };
    // The sessions of an archived template may still run, and the plain listing may leave that template out.
    if (!(await hasTemplate(forward)) && !(await hasTemplate(forward, "archived"))) return { status: "none" };
    const reason =
      "It has a template, and pulumi-qoder neither reads nor changes what runs from one. " +
      "Review the templates, their identities and their sessions in Qoder's console, and then pass --skip-forward.";
    return { status: "unread", reason };
  } catch (error) {
    if (isAnswer(error, NO_ACCESS)) return { status: "not-checked" };
    return { status: "unread", reason: `${asUserError(error).message} To leave Forward out, pass --skip-forward.` };
  }
}

const isAnswer = (error: unknown, statuses: number[]): boolean =>
  error instanceof ApiError && statuses.includes(error.status ?? 0);

/** The token exchange may answer 400 to a service account that lacks Forward's scope. */
async function mayUse(forward: QoderClient): Promise<boolean> {
  try {
    await forward.authenticate();
    return true;
  } catch (error) {
    if (isAnswer(error, [400])) return false;
    throw error;
  }
}

async function hasTemplate(forward: QoderClient, status?: "archived"): Promise<boolean> {
  const { data } = await forward.request({ method: "GET", path: "/templates", query: { limit: 1, status } });
  if (!Array.isArray(data)) throw new UserError('The reply to GET /templates has no "data" array.');
  return data.length > 0;
}
