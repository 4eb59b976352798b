import { UserError } from "../core/errors";
import type { Service } from "./explain";
import { type Credential, isBearerToken } from "./settings";
import type { TokenSource, Transport } from "./transport";

type ServiceAccount = Extract<Credential, { kind: "serviceAccount" }>;

const TTL_SECONDS = 3600;
const RENEW_EARLY_SECONDS = 60;

export function tokenSourceFor(credential: Credential, transport: Transport): TokenSource {
  return credential.kind === "token" ? fixedToken(credential.token) : new ExchangedTokens(credential, transport);
}

/** Tells the user what to do about a 401. */
export function refusedCredentialRemedy({ source }: Credential): string {
  if (source.startsWith("the provider ")) {
    return (
      `Check that ${source} is current and belongs to its region. Refresh, destroy and pulumi-qoder use the copy ` +
      "that is saved in state, so after a rotation run `pulumi up` first."
    );
  }
  return (
    `Check that the credential in ${source} is current and belongs to this region (qoder:region). ` +
    "Refresh and destroy use the config saved in state unless you pass --run-program, " +
    "so prefer the environment (QODER_ACCESS_TOKEN or QODER_SA_KEY) for a credential that rotates."
  );
}

function fixedToken(token: string): TokenSource {
  return { token: () => Promise.resolve(token), renew: () => false, secrets: () => [token] };
}

/** Trades a service account's key for short-lived tokens. The key itself goes only to the exchange. */
class ExchangedTokens implements TokenSource {
  private current?: { token: string; renewAt: number };
  /** Concurrent requests share one exchange. */
  private pending?: Promise<string>;
  private readonly issued: string[] = [];

  constructor(
    private readonly account: ServiceAccount,
    private readonly transport: Transport,
  ) {}

  token(): Promise<string> {
    if (this.current && Date.now() < this.current.renewAt) return Promise.resolve(this.current.token);
    return (this.pending ??= this.exchange().finally(() => (this.pending = undefined)));
  }

  renew(refused: string): boolean {
    // Many requests may be refused at once. The later ones must not discard the token that the first one got.
    if (this.current?.token === refused) this.current = undefined;
    return true;
  }

  secrets(): string[] {
    return [this.account.key, ...this.issued];
  }

  private async exchange(): Promise<string> {
    const { key, authUrl, scope = "qca.access" } = this.account;
    const refused = refusedCredentialRemedy(this.account);
    const service: Service = {
      name: "Qoder's token exchange",
      addressKey: "qoder:authUrl",
      remedies: { 401: refused, 403: refused },
    };
    const askedAt = Date.now();
    const { access_token: token, expires_in: expiresIn } = await this.transport.send({
      service,
      method: "POST",
      url: new URL(`${authUrl}/api/v1/serviceToken/exchange`),
      body: JSON.stringify({
        grant_type: "client_credentials",
        audience: "qoder",
        scope,
        ttl_seconds: TTL_SECONDS,
      }),
      tokens: fixedToken(key),
      repeatable: true,
      secrets: () => this.issued,
    });
    if (!isBearerToken(token)) {
      throw new UserError(`${service.name} at ${authUrl} gave no usable access_token. Check ${service.addressKey}.`);
    }
    const lifetime = Number(expiresIn) > 0 ? Number(expiresIn) : TTL_SECONDS;
    this.current = { token, renewAt: askedAt + Math.max(lifetime - RENEW_EARLY_SECONDS, lifetime / 2) * 1000 };
    this.issued.push(token);
    return token;
  }
}
