// These types are public, so this file imports only others that are.

import type { TestCase } from "../../kinds/test-case/types";

/** Tests the agents of a folder, as the `test` command does. */
export interface TestFolder {
  /** The folder of declarations, whose `tests/` has the cases. */
  directory?: string;
  /** The paths of test files, or agents by stem, address, name or id. By default, every file. */
  only?: string[];
  /** Keeps only the agents that differ from the stack's, by a member or a skill too. It needs `stack`. */
  changed?: boolean;
  /** Tests a copy of each live agent, in place of what the files declare. It needs `stack`. */
  deployed?: boolean;
  /** The plain values of `{ $var: name }`. By default, the project's own config keys. */
  vars?: Record<string, unknown>;
}

/** Tests one agent with cases from the program. */
export interface GivenCases {
  /** An agent's arguments, with no `Output`. A string names a live agent, of which a copy is tested. */
  agent?: string | object;
  cases?: TestCase[];
  /** The name or id of an environment, in place of a scratch one. It needs `allowLive`. */
  environment?: string;
  /** The names or ids of vaults to mount. They need `allowLive`. */
  vaults?: string[];
  /** The built-in tool names that the stack allows with `qoder:extraBuiltInTools`. */
  extraBuiltInTools?: string[];
}
