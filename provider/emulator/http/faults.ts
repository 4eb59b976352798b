import type { Fault, LoggedRequest } from "../types";

export const replacesReply = ({ status, body, drop, hang }: Fault): boolean =>
  status !== undefined || body !== undefined || drop === true || hang === true;

function matches({ method, path }: Fault, request: LoggedRequest): boolean {
  if (method !== undefined && method.toUpperCase() !== request.method) return false;
  // `search`, unlike `test`, keeps no position in a global pattern.
  return path === undefined || (typeof path === "string" ? path === request.path : request.path.search(path) >= 0);
}

/** The faults that are waiting for a request, oldest first. */
export class Faults {
  private readonly armed = new Set<{ fault: Fault; skip: number; times: number; writesOnly: boolean }>();

  add(fault: Fault, { writesOnly = false } = {}): () => void {
    const entry = { fault, skip: fault.skip ?? 0, times: fault.times ?? 1, writesOnly };
    if (entry.times > 0) this.armed.add(entry);
    return () => void this.armed.delete(entry);
  }

  clear(): void {
    this.armed.clear();
  }

  /** Uses up the faults that hit this request. Only one can replace its reply; later ones wait their turn. */
  take(request: LoggedRequest, isWrite: boolean): Fault[] {
    const hits: Fault[] = [];
    for (const entry of this.armed) {
      if ((entry.writesOnly && !isWrite) || !matches(entry.fault, request)) continue;
      if (entry.skip-- > 0 || (replacesReply(entry.fault) && hits.some(replacesReply))) continue;
      hits.push(entry.fault);
      if (--entry.times <= 0) this.armed.delete(entry);
    }
    return hits;
  }
}

/** Counts the requests admitted in the last second. */
export class RateLimit {
  private admitted: number[] = [];

  admits(perSecond = Infinity): boolean {
    if (perSecond === Infinity) return true;
    const now = performance.now();
    this.admitted = this.admitted.filter((time) => time > now - 1000);
    if (this.admitted.length >= perSecond) return false;
    this.admitted.push(now);
    return true;
  }
}
