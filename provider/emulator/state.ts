import { defaultCatalog } from "./catalog";
import { Auth } from "./http/auth";
import { Faults, RateLimit } from "./http/faults";
import { Account } from "./store/account";
import type { EmulatorSettings, LoggedRequest } from "./types";

/** All that one emulator remembers. A reset swaps it for a new one, so a request still in flight cannot touch that. */
export class State {
  readonly account = new Account();
  readonly auth = new Auth(this.account);
  readonly faults = new Faults();
  readonly rateLimit = new RateLimit();
  catalog = defaultCatalog;
  log: { request: LoggedRequest; isWrite: boolean }[] = [];

  constructor(public settings: EmulatorSettings) {}
}
