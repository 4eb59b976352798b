const SLOW_DOWN = 1.5;
const SPEED_UP = 0.98;

/**
 * Spaces out the starts of requests, but only once the service has said that it is too busy. Qoder publishes no limit,
 * so the pace is found by trial: slower on a 429, a little faster with each other answer, and in the end free again.
 */
export class Limiter {
  private gapMs = 0;
  private lastStart = 0;
  private heldUntil = 0;
  private era = 0;
  private queue: Promise<unknown> = Promise.resolve();

  /** @param firstGapMs The gap after a first 429. It ranges from a 25th of this to ten times this. */
  constructor(private readonly firstGapMs: number) {}

  /** Waits until a request may start, in order of arrival. Resolves to a ticket, to be handed back with the answer. */
  turn(): Promise<number> {
    const ticket = this.queue.then(async () => {
      // A 429 that arrives during the wait lengthens it.
      while (this.waitMs() > 0) await new Promise((resolve) => setTimeout(resolve, this.waitMs()));
      this.lastStart = performance.now();
      return this.era;
    });
    this.queue = ticket;
    return ticket;
  }

  throttled(ticket: number, holdMs: number): void {
    this.heldUntil = Math.max(this.heldUntil, performance.now() + holdMs);
    // A burst is refused all at once. Only a request that started at the present pace says anything about that pace.
    if (ticket !== this.era) return;
    this.era++;
    this.gapMs = Math.min(this.gapMs * SLOW_DOWN || this.firstGapMs, this.firstGapMs * 10);
  }

  accepted(ticket: number): void {
    if (ticket !== this.era) return;
    this.gapMs = this.gapMs > this.firstGapMs / 25 ? this.gapMs * SPEED_UP : 0;
  }

  private waitMs(): number {
    return Math.ceil(Math.max(this.lastStart + this.gapMs, this.heldUntil) - performance.now());
  }
}
