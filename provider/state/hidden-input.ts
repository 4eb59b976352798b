/** The input through which a resource class tells the provider what the engine does not pass on. */
export const HIDDEN_INPUT = "__qoder";

/** Set on a reference that the class made from a resource of the same stack. `check` moves it into `follows`. */
export const FOLLOWS = "__follows";

/** A place in the arguments that has another resource's id or version. */
export interface Link {
  path: string[];
  urn: string;
  isVersion?: true;
}

export interface HiddenInput {
  /** The resource's name, for messages and as the default name. */
  name: string;
  /** The resource's URN, by which a plan finds its record. It is never stored. */
  urn?: string;
  /** The name of its parent, for messages. It is never stored. */
  parentName?: string;
  /** The ownership marker: `<project>/<stack>/<hash of the organization and the URN>`. */
  owner: string;
  /** The paths of `ignoreChanges`. */
  ignore?: string[];
  /** The arguments that contain a secret. A value is `true`, or unknown while the argument is. */
  secret?: Record<string, unknown>;
  /** For each argument, the names of the secret config keys that a file puts in it with `$var`. */
  secretVariables?: Record<string, string[]>;
  /** The places in the arguments that are secret outputs. It is never stored. */
  secretPaths?: string[][];
  /** For each argument that contains a secret, the paths of the plain values beside it. Only inputs have this. */
  plain?: Record<string, unknown>;
  /** The fields in the option `additionalSecretOutputs`. It is never stored. */
  secretOutputs?: string[];
  /** The ids of this stack's agents whose current version the resource pins. */
  follows?: string[];
  /** Equal for resources that take their parent's id from one output, even while it is unknown. It is never stored. */
  parentToken?: number;
  /** It is never stored. */
  links?: Link[];
  /** The resource's options leave the prior object alive while a replacement is created. Only `check` sees this. */
  keepsPrior?: true;
  /** The resource has the option `retainOnDelete`. Only `check` sees this. */
  retained?: true;
  /** The resource has the option `protect`. Only `check` sees this. */
  isProtected?: true;
  /** What `import` saw of the object that `adoptId` names. It is never stored. */
  seen?: string;
  /** The fingerprints of the accounts that the program's data sources read. It is never stored. */
  lookupAccounts?: string[];
  /** The resource is a `.get`. */
  lookup?: true;
}
