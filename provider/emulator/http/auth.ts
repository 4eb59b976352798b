import { randomUUID } from "node:crypto";
import { z } from "zod";
import { Account } from "../store/account";
import { ApiError, invalid } from "../store/errors";
import { parse } from "../store/validation";

const exchangeRequest = z.strictObject({
  grant_type: z.literal("client_credentials"),
  audience: z.literal("qoder"),
  scope: z.string(),
  ttl_seconds: z.int().min(1).max(43_200).default(3600),
});

const refused = (): ApiError => new ApiError(401, "Invalid API key or token.");

export function bearerOf(headers: Record<string, string>): string | undefined {
  return /^Bearer (\S+)$/.exec(headers.authorization ?? "")?.[1];
}

/** Which credential opens which account. */
export class Auth {
  readonly ownAccounts = new Map<string, Account>();
  readonly revoked = new Set<string>();
  readonly serviceKeys = new Set<string>();
  readonly serviceTokens = new Map<string, { key: string; scopes: string[]; expiresAt: number }>();

  constructor(private readonly defaultAccount: Account) {}

  accountOf(token: string): Account {
    if (this.revoked.has(token) || this.serviceKeys.has(token)) throw refused();
    const grant = this.serviceTokens.get(token);
    if (!grant) {
      if (!this.ownAccounts.has(token) && !token.startsWith("pt-")) throw refused();
    } else if (grant.expiresAt <= Date.now() || this.revoked.has(grant.key)) {
      throw refused();
    } else if (!grant.scopes.includes("qca.access")) {
      throw new ApiError(403, "You do not have permission to access this resource.");
    }
    return this.ownAccounts.get(grant?.key ?? token) ?? this.defaultAccount;
  }

  exchange(key: string | undefined, body: unknown, longestSeconds = Infinity): object {
    if (key === undefined || !this.serviceKeys.has(key) || this.revoked.has(key)) throw refused();
    const { scope, ttl_seconds } = parse(exchangeRequest, body);
    const scopes = scope.split(" ");
    if (!scopes.every((name) => name === "qca.access" || name === "forward.access")) throw invalid("Unknown scope.");

    const seconds = Math.min(ttl_seconds, longestSeconds);
    const expiresAt = Date.now() + seconds * 1000;
    const token = [{ alg: "none" }, { jti: randomUUID(), exp: Math.floor(expiresAt / 1000) }, "emulator"]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    this.serviceTokens.set(token, { key, scopes, expiresAt });
    return { access_token: token, token_type: "Bearer", expires_in: seconds };
  }
}
