import type { CustomResourceOptions, Input, Output, Unwrap } from "@pulumi/pulumi";
import { ANY, checkOptions } from "../../core/options";
import { definition, type fields } from "../../kinds/credential/definition";
import { QoderResource } from "./resource";
import type { Metadata, ResourceArgs, Shape } from "./resource";

export interface CredentialArgs extends ResourceArgs {
  /** The vault that holds it. Changing it replaces the credential. */
  vaultId: Input<string>;
  /**
   * The secret, and what it is for. Its secrets are secret however they are passed, and rotate in place.
   * They are required, except that a credential with `adoptId` may omit them and keep those that it has.
   */
  auth: Input<StaticBearerAuth | EnvironmentVariableAuth | McpOAuthAuth>;
  /** Up to 15 labels. Only the keys given here are managed. */
  metadata?: Metadata;
  /**
   * Whether the credential is archived or deleted when it leaves the program.
   *
   * @default "archive"
   */
  onDelete?: Input<"archive" | "delete">;
}

/** A fixed token for an MCP server. */
export interface StaticBearerAuth {
  /** Changing it replaces the credential. */
  type: "static_bearer";
  /** Exactly the URL that the agent's `mcpServers` has. Changing it replaces the credential. */
  mcpServerUrl: Input<string>;
  /** The bearer token. */
  token?: Input<string>;
}

/** A secret that sessions get as a variable. */
export interface EnvironmentVariableAuth {
  /** Changing it replaces the credential. */
  type: "environment_variable";
  /** The variable's name. Changing it replaces the credential. */
  secretName: Input<string>;
  /** The variable's value. */
  secretValue?: Input<string>;
  /**
   * The hosts for which the secret may be used. Qoder is not known to enforce this, so limit the environment's network too.
   * If its reply lacks the limit, each run warns, and the output is `{ type: "unrestricted", requestedHosts }`.
   *
   * @default { type: "unrestricted" }
   */
  networking?: Input<{ type: "unrestricted" } | { type: "limited"; allowedHosts: Input<Input<string>[]> }>;
}

/** OAuth tokens for an MCP server. Qoder refreshes them itself, so each is sent again only when it changes here. */
export interface McpOAuthAuth {
  /** Changing it replaces the credential. */
  type: "mcp_oauth";
  /** Exactly the URL that the agent's `mcpServers` has. Changing it replaces the credential. */
  mcpServerUrl: Input<string>;
  /** The access token. */
  accessToken?: Input<string>;
  /** When that token expires, in RFC 3339. */
  expiresAt?: Input<string>;
  /** How Qoder gets the next token. Adding or removing it replaces the credential. */
  refresh?: Input<OAuthRefresh>;
}

export interface OAuthRefresh {
  /** The OAuth client's id. Changing it replaces the credential. */
  clientId: Input<string>;
  /** The refresh token. */
  refreshToken?: Input<string>;
  /** The URL that issues tokens. Changing it replaces the credential. */
  tokenEndpoint: Input<string>;
  /** How the client proves who it is. Changing it to `none` replaces the credential. */
  tokenEndpointAuth: Input<
    { type: "none" } | { type: "client_secret_basic" | "client_secret_post"; clientSecret?: Input<string> }
  >;
  /** The resource indicator to ask for. Changing it replaces the credential. */
  resource?: Input<string>;
  /** The scopes to ask for, separated by spaces. */
  scope?: Input<string>;
}

const shape: Shape<typeof fields, CredentialArgs, Credential> = {
  ...definition,
  computed: { updatedAt: true },
  parentField: "vaultId",
};

/**
 * A secret in a vault. Qoder never gives it back, so a change to it that is made elsewhere cannot be seen.
 * A secret is sent only when it changes in the program, or when the credential is adopted or recovered.
 *
 * @example
 * new qoder.Credential("github", {
 *   vaultId: vault.id,
 *   auth: { type: "static_bearer", mcpServerUrl: "https://mcp.example.com/github", token: config.requireSecret("token") },
 * });
 */
export class Credential extends QoderResource {
  /** The vault that holds it. */
  declare readonly vaultId: Output<string>;
  /** As it was last sent, and secret as a whole. It lacks secrets that were never given, as for `Credential.get`. */
  declare readonly auth: Output<Unwrap<StaticBearerAuth | EnvironmentVariableAuth | McpOAuthAuth>>;
  /** The declared metadata keys. For `Credential.get`, all of them. */
  declare readonly metadata: Output<Record<string, string>>;
  /** When the credential was last changed or refreshed, in RFC 3339. */
  declare readonly updatedAt: Output<string>;

  constructor(name: string, args: CredentialArgs, opts?: CustomResourceOptions) {
    super(shape, name, args, opts);
  }

  /** Reads a credential that this stack does not own, from its vault. Fails if it is missing or archived. */
  static get(
    name: string,
    id: Input<string>,
    where: { vaultId: Input<string> },
    opts?: CustomResourceOptions,
  ): Credential {
    checkOptions(name, where ?? {}, { vaultId: ANY });
    return new Credential(name, { vaultId: where?.vaultId } as CredentialArgs, { ...opts, id });
  }
}
