import { randomUUID } from "node:crypto";
import { z } from "zod";
import { Account } from "../store/account";
import { ApiError, forbidden, invalid } from "../store/errors";
import { parse } from "../store/validation";
import type { EmulatorSettings } from "../types";

const exchangeRequest = z.strictObject({
  grant_type: z.literal("client_credentials"),
  audience: z.literal("qoder"),
  scope: z.string(),
  ttl_seconds: z.int().min(1).max(43_200).default(3600),
});

const unauthorized = (): ApiError => new ApiError(401, "Invalid API key or token.");

/** Maps tokens and service-account keys to accounts. */
export class Auth {
  readonly defaultAccount = new Account();
  readonly otherAccounts = new Map<string, Account>();
  readonly revoked = new Set<string>();
  readonly serviceKeys = new Set<string>();
  readonly serviceTokens = new Map<string, { key: string; scopes: string[]; expiresAt: number }>();

  accountFor(token: string, scope: "qca.access" | "forward.access"): Account {
    if (this.revoked.has(token) || this.serviceKeys.has(token)) throw unauthorized();
    const grant = this.serviceTokens.get(token);
    if (!grant) {
      if (!this.otherAccounts.has(token) && !token.startsWith("pt-")) throw unauthorized();
    } else if (grant.expiresAt <= Date.now() || this.revoked.has(grant.key)) {
      throw unauthorized();
    } else if (!grant.scopes.includes(scope)) {
      throw forbidden();
    }
    return this.otherAccounts.get(grant?.key ?? token) ?? this.defaultAccount;
  }

  exchange(key: string | undefined, body: unknown, settings: EmulatorSettings): object {
    const { tokenTtlSeconds: maxSeconds = Infinity, refuseForwardScope } = settings;
    if (key === undefined || !this.serviceKeys.has(key) || this.revoked.has(key)) throw unauthorized();
    const { scope, ttl_seconds } = parse(exchangeRequest, body);
    const scopes = scope.split(" ");
    if (!scopes.every((name) => name === "qca.access" || name === "forward.access")) throw invalid("Unknown scope.");
    if (refuseForwardScope && scopes.includes("forward.access")) throw invalid("The scope is not allowed.");

    const seconds = Math.min(ttl_seconds, maxSeconds);
    const expiresAt = Date.now() + seconds * 1000;
    const token = [{ alg: "none" }, { jti: randomUUID(), exp: Math.floor(expiresAt / 1000) }, "emulator"]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    this.serviceTokens.set(token, { key, scopes, expiresAt });
    return { access_token: token, token_type: "Bearer", expires_in: seconds };
  }
}
