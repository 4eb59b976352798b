import { ApiError } from "../../api/errors";
import type { Scratch } from "./scratch";

export interface Verdict {
  result: "holds" | "fails" | "unknown";
  /** What was seen and, for a failure, what that means for the user. It never holds a tool's input or result. */
  detail: string;
}

/** One assumption about the service, and the experiment that tests it. */
export interface Check {
  code: string;
  /** The assumption, as one sentence for the reference, in Markdown. */
  description: string;
  /** The earlier checks that must hold first. Otherwise this one does not run, and is `unknown`. */
  needs?: string[];
  run(scratch: Scratch): Verdict | Promise<Verdict>;
}

export const holds = (detail: string): Verdict => ({ result: "holds", detail });
export const fails = (detail: string): Verdict => ({ result: "fails", detail });
export const unknown = (detail: string): Verdict => ({ result: "unknown", detail });

/** Ends a check with the result `fails`. Any other error leaves the result `unknown`. */
export class Failure extends Error {}

/** These statuses say that the service will not do a thing. A timeout or an outage says nothing about that. */
const REFUSALS = [400, 403, 404, 405, 409];

/** Awaits a write that the check is about, so that a refusal fails the check with this consequence. */
export async function mustAccept<T>(write: Promise<T>, consequence: string): Promise<T> {
  const refused = await refusal(write);
  if (refused) throw new Failure(`${refused.message} ${consequence}`);
  return write;
}

/** Gives the error if the service refuses a request with one of these statuses. Any other failure is thrown. */
export async function refusal(request: Promise<unknown>, statuses = REFUSALS): Promise<ApiError | undefined> {
  try {
    await request;
    return undefined;
  } catch (error) {
    if (error instanceof ApiError && statuses.includes(error.status ?? 0)) return error;
    throw error;
  }
}
