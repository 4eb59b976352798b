// The audit's public report holds these types, so this file imports nothing and parses under TypeScript 3.8.

export type Severity = "high" | "medium" | "low";

export interface Finding {
  code: string;
  severity: Severity;
  /** The subject's id. */
  subject: string;
  /** What is wrong, and what to do. */
  message: string;
}

export type AccessPart = "capabilities" | "secrets" | "data" | "network" | "autonomy";

/** What a subject holds and reaches. Each `via` names the objects that lead to a grant, and is empty for its own. */
export interface Profile {
  /** `type` is `variable`, `server` or `repository`. `hosts` are where it may go, and `*` is any host. */
  secrets: { type: string; name: string; hosts: string[]; via: string[] }[];
  /** `type` is `file`, `memoryStore`, `repository`, `bucket` or `other`. */
  data: { type: string; name: string; access: "read" | "write"; via: string[] }[];
  network: Route[];
  /** The parts that are not wholly known, and so count as granting the most. */
  unknown: AccessPart[];
}

export interface Route {
  /** A host or a pattern. `*` is any host. */
  host: string;
  by: "environment" | "tool" | "server" | "tunnel" | "packageManagers" | "limited" | "default" | "selfHosted";
  /** The tool's or the server's name. */
  name?: string;
  /** Each call waits for approval. */
  asks: boolean;
  /** It is false where the hosts are not known, and so count as any. */
  certain: boolean;
  via: string[];
}

/** A subject must meet every condition that is given. */
export interface AuditQuery {
  /** A capability, as in `Bash` or `mcp:github/delete_repo`. `mcp:github/*` is any tool of that server. */
  can?: string;
  /** Counts only what needs no approval. By itself, it asks for any capability that needs none. */
  unasked?: boolean;
  /** A host, or a pattern such as `*.example.com`. */
  reaches?: string;
  /** A variable's name, a server's host, a vault's name or id, or a credential's id. */
  holds?: string;
}

/** One way in which a subject meets a condition of a query. */
export interface Match {
  condition: "can" | "reaches" | "holds";
  /** The capability, host or secret that meets it. */
  name: string;
  via: string[];
  /** It is false if the match counts only because something is not known. */
  certain: boolean;
}
