import { parseJson } from "../core/json";
import * as read from "../core/readers";
import { maskSecrets } from "../core/secret-texts";
import { oneLine } from "../core/text";
import { loadTokenFinder } from "../core/tokens";
import { ApiError } from "./errors";
import { MAX_REPLY_MB, type NetworkFailure, type Outcome, type Outgoing, type Reply } from "./pool";

/** Describes the called service for error messages. */
export interface Service {
  name: string;
  /** The config key that contains its address. */
  addressKey: string;
  /** Remedies particular to this service, by status. */
  remedies: Partial<Record<number, string>>;
}

/** One attempt at a request, and how it ended. */
export interface Attempt {
  request: Outgoing;
  outcome: Outcome;
  /** How many attempts have been made, including this one. */
  attempts: number;
  /** The values to mask in the service's text. */
  secrets: readonly string[];
}

const MAX_QUOTED = 500;
/** How much of a text is searched for secrets. It is more than is quoted, since masking shortens the text. */
const MAX_SEARCHED = 20_000;
/** The quotes are escaped when a gateway wraps the service's message in its own. */
const UNKNOWN_FIELD = /unknown field \\?"([^"\\]+)/;

/** Builds the error for a request's last attempt: what was asked, what came back, and what to do. */
export function explain(
  { request, outcome, attempts, secrets }: Attempt,
  service: Service,
  ambiguous: boolean,
): ApiError {
  const route = `${request.method} ${request.url.pathname}`;
  const tries = attempts > 1 ? ` (${attempts} attempts)` : "";
  const checkAddress = `Check ${service.addressKey}: requests go to ${request.url.origin}.`;
  if (outcome.kind !== "reply") {
    const problem = describeNetworkFailure({ ...outcome, cause: quote(outcome.cause, secrets) }, tries, checkAddress);
    return new ApiError(`${route} ${problem}`, { ambiguous });
  }

  const { status } = outcome;
  const { enveloped, message } = readError(outcome);
  const id = readRequestId(outcome);
  const requestId = id && quote(id, secrets);
  // Only the API's own message is quoted. A proxy's page may repeat the request in an encoding that hides it from masking.
  const quoted = status >= 400 ? quote(message ?? "", secrets) : "";
  const details = `${quoted && `: ${quoted}`}${requestId ? ` (request_id ${requestId})` : ""}`;
  const report = `${service.name} answered ${status} to ${route}${tries}${details}`;
  const remedy = service.remedies[status] ?? defaultRemedy(status, message !== undefined, enveloped, checkAddress);
  const text = remedy ? `${report.replace(/\.$/, "")}. ${remedy}` : report;
  const unknownField = status === 400 ? UNKNOWN_FIELD.exec(message ?? outcome.text)?.[1] : undefined;
  return new ApiError(text, { status, enveloped, requestId, ambiguous, unknownField });
}

function describeNetworkFailure({ kind, cause }: NetworkFailure, tries: string, checkAddress: string): string {
  return {
    timeout: `timed out with no answer in ${cause}${tries}. Run again, or raise qoder:timeoutSeconds. ${checkAddress}`,
    unreachable: `could not connect: ${cause}${tries}. ${checkAddress} Check the network and any proxy variables too.`,
    untrusted:
      `could not make a trusted connection: ${cause}${tries}. ${checkAddress} ` +
      "For a private certificate authority, set NODE_EXTRA_CA_CERTS.",
    broken: `lost its connection: ${cause}${tries}. Run again. If it persists, check the network and any proxy variables.`,
    unreadable: `was broken off, because a file changed or went away while it was being sent${tries}. Run again.`,
    oversized: `got a reply of more than ${MAX_REPLY_MB} MB${tries}. ${checkAddress}`,
  }[kind];
}

function defaultRemedy(status: number, hasMessage: boolean, enveloped: boolean, checkAddress: string): string {
  if (status < 300) return `The reply is not the JSON object that the API sends. ${checkAddress}`;
  if (status < 400) return `That is a redirect, and none is followed. ${checkAddress}`;
  if (status === 429) return "The service is limiting requests. Run again later, or with a lower --parallel.";
  if (status === 408 || status >= 500) return `Run again later.${enveloped ? "" : ` If it persists: ${checkAddress}`}`;
  const fromApi = status === 404 ? enveloped : hasMessage;
  return fromApi ? "" : `The reply does not look like the API's. ${checkAddress}`;
}

const readErrorBody = read.object({
  error: read.object({ type: read.text, message: read.text }),
  code: read.text,
  message: read.text,
  request_id: read.text,
});

/** Reads the API's envelope, or the flat `{ code, message }` of its gateway. Any other body has no message. */
function readError({ text }: Reply): { enveloped: boolean; message?: string } {
  const { type, error = {}, code, message } = readErrorBody(parseJson(text)) ?? {};
  const enveloped = type === "error" && error.type !== undefined;
  return { enveloped, message: firstText(enveloped && error.message, code !== undefined && message) };
}

/** Lists the keys and tokens in what `explain` would quote. The service may repeat a text that someone typed one into. */
export async function tokensInReply(outcome: Outcome): Promise<string[]> {
  if (outcome.kind !== "reply") return [];
  const texts = [readError(outcome).message ?? "", readRequestId(outcome) ?? ""];
  const findTokens = await loadTokenFinder();
  return texts.flatMap((text) => [text, oneLine(text)]).flatMap((text) => findTokens(text.slice(0, 2 * MAX_SEARCHED)));
}

/** An error's envelope has the id, except in its legacy form. Every reply has it in a header. */
export function readRequestId({ status, text, headers }: Reply): string | undefined {
  return firstText(status >= 400 && readErrorBody(parseJson(text))?.request_id, headers["x-request-id"]);
}

const firstText = (...values: unknown[]): string | undefined =>
  values.find((value): value is string => typeof value === "string");

/** Makes another party's text fit to print: no secret, one line, no terminal control, bounded. */
export function quote(text: string, secrets: readonly string[]): string {
  // Collapse whitespace first, since that can form a secret. Mask before truncating, since that can split one.
  const line = oneLine(text);
  const masked = maskSecrets(line.slice(0, MAX_SEARCHED), secrets);
  // Where the search ended early, the last few characters may be the start of a secret.
  const safe = line.length > MAX_SEARCHED ? masked.replace(/[^\]]{0,12}$/, "") : masked;
  const kept = safe.slice(0, MAX_QUOTED);
  return kept === masked ? kept : `${kept}...`;
}
