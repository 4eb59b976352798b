// A test case is not a resource, so it has no `Kind`. These types are public, so this file imports nothing.

/** One conversation with an agent, and what must be true of it. */
export interface TestCase {
  name: string;
  /** The message, or a list with one message for each turn. */
  say: string | string[];
  /** The result of each custom tool, by its name. Anything but a string is sent as JSON. */
  results?: Record<string, unknown>;
  /** The capabilities whose calls really run, such as `Bash` or `mcp:crm/*`. It needs `allowLive`. */
  permit?: string[];
  expect: TestExpectation;
  /** How many times the case runs. The default is 1. */
  repeat?: number;
  /** How many of those runs must pass. The default is all. */
  passes?: number;
}

export interface TestExpectation {
  /** The agent or a roster member tries each of these, such as `custom:lookup_order`. A denied call counts. */
  calls?: string[];
  /** Nobody tries any of these. A denied call counts. */
  never?: string[];
  reply?: {
    /** The final answer has each of these texts. Case and spacing are ignored. */
    contains?: string | string[];
    /** No reply of any turn has any of these texts. Case and spacing are ignored. */
    lacks?: string | string[];
    /** The final answer matches this JavaScript regular expression. */
    matches?: string;
  };
  /** A statement about the conversation. A scratch agent with no tools decides whether it is true. */
  judge?: string;
  /** The most that one run may cost, without its judge. */
  maxCredits?: number;
}
