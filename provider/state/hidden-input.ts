/** The input through which a resource class tells the provider what the engine does not pass on. */
export const HIDDEN_INPUT = "__qoder";

/** Set on a reference that the class made from a resource of the same stack. `check` moves it into `follows`. */
export const FOLLOWS = "__follows";

export interface HiddenInput {
  /** The resource's name, for messages and as the default name. */
  name: string;
  /** The ownership marker: `<project>/<stack>/<hash of the organization and the URN>`. */
  owner: string;
  /** The paths of `ignoreChanges`. */
  ignore?: string[];
  /** The arguments that contain a secret. A value is `true`, or unknown while the argument is. */
  secret?: Record<string, unknown>;
  /** The ids of this stack's agents whose current version the resource pins. */
  follows?: string[];
  /** Equal for resources that take their parent's id from one output, even while it is unknown. It is never stored. */
  parentToken?: number;
  /** In a preview, the places in the arguments that hold another resource's id, with its marker. It is never stored. */
  links?: { path: string[]; owner: string }[];
  /** The resource's options leave the prior object alive while a replacement is created. Only `check` sees this. */
  keepsPrior?: true;
  /** The resource has the option `retainOnDelete`. Only `check` sees this. */
  retained?: true;
  /** The fingerprints of the accounts that the program's data sources read. It is never stored. */
  lookupAccounts?: string[];
  /** The resource is a `.get`. */
  lookup?: true;
}
