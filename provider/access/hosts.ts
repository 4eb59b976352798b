import { isMasked, MASK } from "../core/fields";

export const ANY_HOST = "*";

/** Gives the one part of a URL that a report may show. A URL that cannot be read may lead anywhere. */
export function hostOfUrl(url: string): string {
  if (isMasked(url)) return MASK;
  // Parsers disagree on where the host ends when a backslash comes before the path.
  if (/^[^/]*\/\/[^/]*\\/.test(url)) return ANY_HOST;
  return (URL.canParse(url) && normalizeHost(new URL(url).hostname)) || ANY_HOST;
}

export const normalizeHost = (host: string): string => host.toLowerCase().replace(/\.$/, "");

/** Lists every pattern that admits all of `host`, which may itself be a pattern: `a.b.c`, `*.b.c`, `*.c` and `*`. */
export function patternsOver(host: string): string[] {
  const labels = host.split(".");
  return [host, ...labels.slice(1).map((_label, index) => `*.${labels.slice(index + 1).join(".")}`), ANY_HOST];
}

/** Whether some host fits both patterns. Ports are ignored. */
export function hostsOverlap(first: string, second: string): boolean {
  const [a = "", b = ""] = [first, second].map((host) => host.replace(/:\d+$/, ""));
  return patternsOver(a).includes(b) || patternsOver(b).includes(a);
}
