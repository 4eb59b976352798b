import { UserError } from "../core/errors";
import { type Env, isLoopback } from "./settings";

/** Returns the URL of the proxy for an address, or "" if it is reached directly. */
export function proxyFor(url: URL, env: Env): string {
  if (isLoopback(url)) return "";
  const isSecure = url.protocol === "https:";
  const hosts = [url.hostname, `${url.hostname}:${url.port || (isSecure ? 443 : 80)}`];
  // An exception also covers its subdomains, with or without a leading "." or "*.".
  const covers = (exception: string) => hosts.some((host) => `.${host}`.endsWith(exception.replace(/^(\*?\.)?/, ".")));
  const exceptions = (env.no_proxy || env.NO_PROXY || "").toLowerCase().match(/[^,\s]+/g) ?? [];
  if (exceptions.join() === "*" || exceptions.some(covers)) return "";
  // Only the variable that is used is checked, since the others may be written for other programs.
  return proxyUrl(env, [...(isSecure ? ["https_proxy", "HTTPS_PROXY"] : []), "http_proxy", "HTTP_PROXY"]);
}

/** Returns the proxy URL in the first of these variables that is set, or "" if none is. */
function proxyUrl(env: Env, variables: string[]): string {
  const variable = variables.find((name) => env[name]);
  if (!variable) return "";
  const value = env[variable]!;
  // The messages do not show the value, since it often contains a password.
  if (!/^(https?|socks5?):\/\//i.test(value) || !URL.canParse(value)) {
    throw new UserError(`${variable} must be a whole URL, such as http://proxy.example.com:3128.`);
  }
  checkProxyLogin(variable, value);
  return value;
}

/**
 * Returns the variable that lets a program reach the Pulumi engine directly. The Node.js SDK talks to the engine over gRPC on
 * loopback, and its gRPC library sends even that through a proxy that is named in lower case.
 */
export function engineProxyBypass(env: Env): { no_grpc_proxy?: string } {
  const variable = ["grpc_proxy", "https_proxy", "http_proxy"].find((name) => env[name]);
  if (!variable) return {};
  // The library decodes the login before it reads the exceptions, and crashes if it cannot.
  checkProxyLogin(variable, env[variable]!);
  // The library reads `no_proxy` only while `no_grpc_proxy` is unset.
  const exceptions = (env.no_grpc_proxy || env.no_proxy)?.split(",") ?? [];
  return { no_grpc_proxy: [...new Set([...exceptions, "127.0.0.1", "localhost"])].filter(Boolean).join(",") };
}

function checkProxyLogin(variable: string, value: string): void {
  if (!URL.canParse(value)) return;
  const { username, password } = new URL(value);
  try {
    decodeURIComponent(`${username}:${password}`);
  } catch {
    throw new UserError(`The user name or password in ${variable} is not URL-encoded. Write each % in it as %25.`);
  }
}
