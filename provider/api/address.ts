import { isIPv4 } from "node:net";

/** Whether a URL names this machine. The URL parser has already lower-cased the host and normalised IP forms. */
export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || (isIPv4(hostname) && hostname.startsWith("127."));
}
