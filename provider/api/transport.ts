import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage } from "../core/errors";
import { isObject, type JsonObject, parseJson } from "../core/json";
import { debugLine, isDebugOn, printDebugLine } from "./debug";
import { ApiError } from "./errors";
import { explain, type Service, tokensInReply } from "./explain";
import { Limiter } from "./limiter";
import { dropClosedConnections, type Outcome, type Outgoing, Pool } from "./pool";
import { ATTEMPTS, backoffMs, mayHaveActed, retryAfterMs, retryReason } from "./retry";
import type { Env } from "./settings";

export interface TransportOptions {
  /** The first wait before a retry. Every other wait is a multiple of it, so 0 turns all waiting off. */
  retryDelayMs?: number;
  /** Where the proxy variables and `QODER_DEBUG` are read. The default is `process.env`. */
  env?: Env;
}

/** Supplies the bearer token of each attempt. */
export interface TokenSource {
  token(): Promise<string>;
  /** Reports a 401. Returns whether `token()` can now give another token. */
  renew(refused: string): boolean;
  /** Lists every credential that was ever sent. */
  secrets(): string[];
}

export interface Call extends Outgoing {
  service: Service;
  tokens?: TokenSource;
  /** Whether it is safe to send twice. A GET always is. */
  repeatable?: boolean;
  /** Gives the values that an error must not repeat, besides the credentials. It is called only for a message. */
  secrets?: () => string[];
}

const DEFAULT_RETRY_DELAY_MS = 250;
/** Waits, as multiples of the retry delay. By default: 4 s, 30 s, 75 s, 50 ms, 1.5 s and 50 ms. */
const WAITS = { maxBackoff: 16, maxRetryAfter: 120, rateLimitWindow: 300, firstPause: 0.2, maxPause: 6, firstGap: 0.2 };

/** Sends every request with rate limiting and a timeout, retries it where that is safe, and explains a failure. */
export class Transport {
  private readonly pool: Pool;
  private readonly limiter: Limiter;
  private readonly delayMs: number;
  private readonly debug: boolean;
  private closed = false;

  constructor(timeoutSeconds: number, options: TransportOptions = {}) {
    const { retryDelayMs = DEFAULT_RETRY_DELAY_MS, env = process.env } = options;
    this.delayMs = retryDelayMs;
    this.debug = isDebugOn(env);
    this.pool = new Pool(Math.ceil(timeoutSeconds * 1000), env);
    this.limiter = new Limiter(retryDelayMs * WAITS.firstGap);
  }

  async send(call: Call): Promise<JsonObject> {
    const { service, tokens } = call;
    const failures = { throttled: 0, failed: 0, timedOut: 0 };
    let ambiguous = false;
    let renewed = false;
    let waitedMs = 0;

    /** Waits for the backoff and returns true, or returns false if the request must not be retried. */
    const waitForRetry = async (outcome: Outcome, token: string | undefined): Promise<boolean> => {
      if (outcome.kind === "reply" && outcome.status === 401 && token && !renewed) {
        renewed = true;
        return tokens!.renew(token);
      }
      const reason = retryReason(outcome);
      if (!reason || this.closed || (ambiguous && !call.repeatable)) return false;
      const inWindow = reason === "throttled" && waitedMs < this.delayMs * WAITS.rateLimitWindow;
      if (++failures[reason] >= ATTEMPTS[reason] && !inWindow) return false;
      const backoff = backoffMs(failures[reason], this.delayMs, this.delayMs * WAITS.maxBackoff);
      const waitMs = Math.max(backoff, this.requestedWaitMs(outcome));
      waitedMs += waitMs;
      await sleep(waitMs);
      return true;
    };

    for (let attempts = 1; ; attempts++) {
      const token = await tokens?.token().catch((error: unknown) => {
        // The status is left out on purpose: a 404 from the token exchange must not read as "the object is gone".
        const requestId = error instanceof ApiError ? error.requestId : undefined;
        throw new ApiError(errorMessage(error), { ambiguous, requestId });
      });
      const generation = await this.limiter.turn();
      if (call.method !== "GET") await dropClosedConnections();
      if (this.closed) throw new ApiError(`The connection to ${service.name} has been closed.`, { ambiguous });
      const outcome = await this.sendOnce(call, token, attempts, generation);
      const result = successBody(call, outcome);
      if (result) return result;
      ambiguous ||= call.method !== "GET" && mayHaveActed(outcome);
      if (await waitForRetry(outcome, token)) continue;
      const secrets = [...secretsOf(call), ...(await tokensInReply(outcome))];
      throw explain({ request: call, outcome, attempts, secrets }, service, ambiguous);
    }
  }

  async pause(attempt: number): Promise<void> {
    await sleep(backoffMs(attempt, this.delayMs * WAITS.firstPause, this.delayMs * WAITS.maxPause));
  }

  /** When one of several parallel reads fails, the caller closes this, and the others must not go on by themselves. */
  close(): Promise<void> {
    this.closed = true;
    return this.pool.close();
  }

  private async sendOnce(
    call: Call,
    token: string | undefined,
    attempts: number,
    generation: number,
  ): Promise<Outcome> {
    const headers = {
      accept: call.binary ? "*/*" : "application/json",
      // Without this header, a server may compress its reply.
      "accept-encoding": "identity",
      "user-agent": "pulumi-qoder",
      ...(typeof call.body === "string" && { "content-type": "application/json" }),
      ...(token && { authorization: `Bearer ${token}` }),
      ...call.headers,
    };
    const startedAt = performance.now();
    const outcome = await this.pool.attempt({ ...call, headers });
    if (this.debug) {
      const elapsedMs = performance.now() - startedAt;
      printDebugLine(debugLine({ request: call, outcome, attempts, secrets: secretsOf(call) }, elapsedMs));
    }
    const reason = retryReason(outcome);
    if (reason === "throttled") this.limiter.throttled(generation, this.requestedWaitMs(outcome));
    else if (!reason) this.limiter.accepted(generation);
    return outcome;
  }

  private requestedWaitMs(outcome: Outcome): number {
    return Math.min(retryAfterMs(outcome, Date.now()), this.delayMs * WAITS.maxRetryAfter);
  }
}

const secretsOf = ({ tokens, secrets }: Call): string[] => [...(tokens?.secrets() ?? []), ...(secrets?.() ?? [])];

/** Parses a successful reply. A sign-in page that answers 200 must not count as a success. */
function successBody({ method }: Outgoing, outcome: Outcome): JsonObject | undefined {
  if (outcome.kind !== "reply" || outcome.status >= 300) return undefined;
  if (outcome.bytes) return { bytes: outcome.bytes };
  if (method === "DELETE" && outcome.text.trim() === "") return {};
  const body = parseJson(outcome.text);
  return isObject(body) && body.type !== "error" ? body : undefined;
}
