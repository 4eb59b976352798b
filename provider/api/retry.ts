import type { Outcome } from "./pool";

/**
 * The most attempts of one request for each reason. Throttling is normal, so it gets many. Timeouts are slow, so they
 * get few. A throttled request continues past its limit until it has also waited out a rate limit's window.
 */
export const ATTEMPTS = { throttled: 12, failed: 5, timedOut: 3 };

/** Whether the service may have acted on an attempt that did not end in a usable reply. */
export function mayHaveActed(outcome: Outcome): boolean {
  if (outcome.kind !== "reply") return !["unreachable", "untrusted", "unreadable"].includes(outcome.kind);
  return outcome.status < 300 || outcome.status === 408 || outcome.status >= 500;
}

/** Classifies a transient failure. Returns undefined if another attempt would end the same way. */
export function retryReason(outcome: Outcome): keyof typeof ATTEMPTS | undefined {
  if (outcome.kind === "timeout") return "timedOut";
  if (outcome.kind !== "reply") return ["unreachable", "broken"].includes(outcome.kind) ? "failed" : undefined;
  if (outcome.status === 429) return "throttled";
  return outcome.status === 408 || outcome.status >= 500 ? "failed" : undefined;
}

/** Returns the wait that a reply asks for, or 0. `Retry-After` contains either seconds or a date. */
export function retryAfterMs(outcome: Outcome, now: number): number {
  const header = outcome.kind === "reply" ? outcome.headers["retry-after"] : undefined;
  if (typeof header !== "string") return 0;
  const waitMs = Number.isNaN(Number(header)) ? Date.parse(header) - now : Number(header) * 1000;
  return waitMs > 0 ? waitMs : 0;
}

/** The wait doubles from `firstMs` up to `maxMs`, with 50% jitter so that parallel callers do not retry together. */
export function backoffMs(attempt: number, firstMs: number, maxMs: number): number {
  return Math.min(firstMs * 2 ** Math.min(attempt - 1, 30), maxMs) * (0.5 + Math.random());
}
