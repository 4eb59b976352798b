// With QODER_DEBUG=1, each attempt at a request prints one line. It has no query, header or body.
import { printable } from "../core/text";
import { type Attempt, quote, readRequestId } from "./explain";
import type { Env } from "./settings";

const PREFIX = "qoder-debug: ";

export const isDebugOn = (env: Env): boolean => /^(1|true)$/i.test(env.QODER_DEBUG?.trim() ?? "");

export function debugLine({ request, outcome, attempts, secrets }: Attempt, elapsedMs: number): string {
  const requestId = outcome.kind === "reply" ? readRequestId(outcome) : undefined;
  const parts = [
    request.method,
    quote(request.url.pathname, secrets),
    outcome.kind === "reply" ? outcome.status : outcome.kind,
    `${Math.round(elapsedMs)}ms`,
    `request_id=${requestId ? quote(requestId, secrets) : "none"}`,
    `retry=${attempts - 1}`,
  ];
  return PREFIX + parts.join(" ");
}

/** Recognizes such a line in the stderr of the provider or the program. */
export const isDebugLine = (line: string): boolean => line.startsWith(PREFIX);

export function printDebugLine(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}
