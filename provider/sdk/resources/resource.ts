import { createHash } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../../core/errors";
import { type ArgumentName, argumentNames } from "../../core/fields";
import { type JsonObject, mapValues, withoutEmpty } from "../../core/json";
import { cached } from "../../core/memo";
import { TYPE_PREFIX } from "../../core/pulumi";
import { printable } from "../../core/text";
import type { Definition } from "../../kinds/kind";
import { HIDDEN_INPUT } from "../../state/hidden-input";
import { ignoredPaths } from "../../state/ignore-changes";
import { identityToken, previewedId, registerLinks, secretVariablesIn, urnWithoutDependency } from "./identity";
import { prepareArguments, REFERENCE } from "./inputs";
import { addLookupAccounts } from "./lookup-accounts";
import { chosenProvider } from "./provider";

/** The arguments that control the provider and are not sent to Qoder. Changing one is an update that makes no request. */
export interface ResourceArgs {
  /**
   * What to do when someone else has changed the object since this stack last read it.
   *
   * - `merge` writes only what the program changed, keeps the rest of their edit, and warns. If both changed the same
   *   value, it writes nothing, unless the program's value only takes access away.
   * - `overwrite` writes the whole declaration, and warns. It also takes an object over from another stack.
   * - `fail` writes nothing, and names what they changed.
   *
   * Once the state shows that access was taken away outside Pulumi, no value of this gives it back. That needs
   * `QODER_ON_DRIFT=revert`, or `pulumi-qoder apply --on-drift revert`.
   *
   * @default "merge"
   */
  onConflict?: pulumi.Input<"merge" | "overwrite" | "fail">;
  /**
   * Takes over this existing object instead of creating one. The preview says how the program differs from it.
   * It may be removed afterwards, but not changed to another id.
   */
  adoptId?: pulumi.Input<string>;
}

/** The labels that every kind of object can carry. */
export type Metadata = pulumi.Input<Record<string, pulumi.Input<string>>>;

/** @internal What a class tells the base about its kind. */
export interface BaseShape extends Definition {
  /** The outputs that are not arguments. Each costs time in a large stack, so list only those that are needed. */
  computed: Record<string, true>;
  /** The argument that holds the id of the object that contains this one. */
  parentField?: string;
  /** Changes the arguments in the program, before the engine sees them. */
  prepare?(args: JsonObject): JsonObject;
}

/** @internal Checks a class and its `Args` against the field table `F`. An error reads like "missing output: name". */
export type Shape<F, Args, Class> = BaseShape & {
  fields: F;
  computed: Record<Exclude<keyof Class & string, ArgumentName<F> | keyof QoderResource>, true>;
  parentField?: ArgumentName<F>;
} & Forbid<"missing argument", Exclude<ArgumentName<F>, keyof Args>> &
  Forbid<
    "argument with no field",
    Exclude<keyof Args, ArgumentName<F> | keyof ResourceArgs | "onDelete" | "forceDestroy">
  > &
  Forbid<"missing output", Exclude<ArgumentName<F> & keyof F, keyof Class>>;

/** @internal */
export type Forbid<Problem extends string, Names> = Record<`${Problem}: ${Names & string}`, never>;

/** @internal The option under which a folder's loader passes on what `import` saw of an adopted object. */
export const SEEN = Symbol("seen");

/** @internal */
export type ImportedOptions = pulumi.CustomResourceOptions & { [SEEN]?: string };

/** What all resources of this package share. */
export abstract class QoderResource extends pulumi.CustomResource {
  /** What an update does about other people's edits. */
  declare readonly onConflict: pulumi.Output<"merge" | "overwrite" | "fail">;
  /** Whether the object is archived or deleted when it leaves the program. */
  declare readonly onDelete: pulumi.Output<"archive" | "delete">;
  /** The id that was adopted, while the program still names it. */
  declare readonly adoptId: pulumi.Output<string | undefined>;
  /** When the object was created, in RFC 3339. */
  declare readonly createdAt: pulumi.Output<string>;

  /** @internal */
  protected constructor(
    shape: BaseShape,
    name: string,
    args: object | undefined,
    opts: pulumi.CustomResourceOptions = {},
  ) {
    const type = TYPE_PREFIX + shape.type;
    const props = buildProps(shape, type, name, args ?? {}, opts);
    // The SDK formats a stack trace for each promise of each output, in case one leaks. At full length that is half of
    // a large program's time. One frame still says where a transformation threw, and source positions ignore the limit.
    const { stackTraceLimit } = Error;
    if (!process.env.PULUMI_DEBUG_PROMISE_LEAKS) Error.stackTraceLimit = 1;
    try {
      super(type, name, props, {
        ...opts,
        provider: chosenProvider(opts),
        // `check` applies these, by name and not by position.
        ignoreChanges: undefined,
        // Under `--replace` a create that recovers objects by their marker would find the prior one. A kind with a
        // fixed marker never does that, so only it can create the new object first.
        deleteBeforeReplace: opts.deleteBeforeReplace ?? !shape.fixedMarker,
      });
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
    const adoptId = (args as ResourceArgs | undefined)?.adoptId;
    if (adoptId && pulumi.runtime.isDryRun()) Object.assign(this, { id: previewedId(this, adoptId) });
    if (!opts.id) registerLinks(this, (props[HIDDEN_INPUT] as { urn: pulumi.Input<string> }).urn);
  }

  /** @internal Gives the value to send when this resource is passed as another's argument. */
  [REFERENCE](): unknown {
    return this.id;
  }
}

/** What is the same for every resource of a kind. A large stack would otherwise work it out thousands of times. */
const layoutOf = cached((shape: BaseShape) => {
  const names = argumentNames(shape.fields);
  const outputs = [...names, ...Object.keys(shape.computed), "createdAt", "onConflict", "onDelete", "adoptId"];
  return {
    names,
    // These fields are ignored along with the argument that they come from.
    derived: Object.entries(shape.fields).filter(([, field]) => field.derivedFrom && !field.recordedOnly),
    // An output exists only if its key is passed.
    emptyOutputs: Object.fromEntries(outputs.map((key) => [key, undefined])),
  };
});

/** The SDK awaits and labels each key that it is given, even one with no value. */
const withoutUndefined = (object: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));

function buildProps(
  shape: BaseShape,
  type: string,
  name: string,
  args: object,
  opts: pulumi.CustomResourceOptions,
): pulumi.Inputs {
  try {
    if (opts.import !== undefined) {
      throw new UserError(
        "The engine cannot import a dynamic resource. Use the argument adoptId instead of the option import.",
      );
    }
    // The other options are Pulumi's, which adds new ones, so only these can be known to be misplaced.
    const misplaced = ["adoptId", "onConflict", "onDelete", "forceDestroy"].find((key) => key in opts);
    if (misplaced)
      throw new UserError(`${misplaced} is an argument, and not a resource option. Move it to the arguments.`);
    const given = args as JsonObject;
    if (opts.id && shape.parentField && !given[shape.parentField]) {
      throw new UserError(`${shape.type}.get needs { ${shape.parentField} } after the id.`);
    }
    const { names, derived, emptyOutputs } = layoutOf(shape);
    for (const [key, { derivedFrom }] of derived) {
      if (given[key] !== undefined)
        throw new UserError(`${key} is not an argument: it comes from ${derivedFrom}. Remove it.`);
    }
    const { values, secret, secretPaths, links } = prepareArguments(shape.prepare?.(given) ?? given, shape.fields);
    const ignore = ignoredPaths(opts.ignoreChanges ?? [], names)?.flatMap((path) => [
      path,
      ...derived.flatMap(([key, field]) => (field.derivedFrom === path ? [key] : [])).sort(),
    ]);
    const parentToken = shape.parentField && !opts.id ? identityToken(given[shape.parentField]) : undefined;
    const hiddenInput = withoutUndefined({
      name,
      ...identify(type, name, opts.parent),
      ignore,
      secret,
      secretPaths,
      secretVariables: secret && withoutEmpty(mapValues(given, secretVariablesIn)),
      secretOutputs: opts.additionalSecretOutputs,
      parentToken,
      links,
      keepsPrior: opts.retainOnDelete || opts.deleteBeforeReplace === false ? true : undefined,
      seen: (opts as ImportedOptions)[SEEN],
      isProtected: opts.protect && !opts.id ? true : undefined,
      retained: opts.retainOnDelete ? true : undefined,
      lookup: opts.id ? true : undefined,
    });
    // An explicit provider has settings of its own, which may name another account on purpose.
    if (!chosenProvider(opts) && !opts.id) addLookupAccounts(hiddenInput, Object.values(secret ?? {}));
    return { ...emptyOutputs, ...values, [HIDDEN_INPUT]: hiddenInput, __provider: providerSource(shape.type) };
  } catch (error) {
    throw error instanceof UserError ? new UserError(printable(`${name}: ${error.message}`)) : error;
  }
}

/**
 * Refresh and destroy run the text that the state holds, so it only forwards to the installed package: a serialized
 * provider would freeze its bugs there. Every state relies on this text, and it can never change.
 */
function providerSource(type: string): string {
  return `exports.handler = () => require("node:module").createRequire(process.cwd() + "/")("pulumi-qoder/runtime").providerFor("${type}");`;
}

type Identity = Partial<Record<"urn" | "owner" | "parentName", pulumi.Input<string>>>;

/** Works out the resource's URN before the engine gives it, and the ownership marker that follows from it. */
function identify(type: string, name: string, parent: pulumi.Resource | undefined): Identity {
  const [project, stack, organization] = [pulumi.getProject(), pulumi.getStack(), organizationName()];
  const marker = (urn: string): string =>
    `${project}/${stack}/${createHash("sha256").update(`${organization}\n${urn}`).digest("hex").slice(0, 16)}`;
  // Without a parent the URN is known at once, which saves a large stack some thousands of promises.
  if (!parent) {
    const urn = `urn:pulumi:${stack}::${project}::${type}::${name}`;
    return { urn, owner: marker(urn) };
  }
  const parentUrn = urnWithoutDependency(parent);
  const urn = pulumi.createUrn(name, type, parentUrn);
  return {
    // The SDK counts the stack itself among the parents' types, and the engine does not.
    urn: urn.apply((text) => text.replace("::pulumi:pulumi:Stack$", "::")),
    owner: urn.apply(marker),
    parentName: parentUrn.then((text) => text.split("::").slice(3).join("::")),
  };
}

function organizationName(): string {
  try {
    return pulumi.getOrganization();
  } catch {
    // Mocks have no organization. This is the one that all self-managed backends report.
    return "organization";
  }
}
