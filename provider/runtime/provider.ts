import type { dynamic } from "@pulumi/pulumi";
import { UserError } from "../core/errors";
import { asText, type JsonObject, pick } from "../core/json";
import { distinctSecretsIn, maskError } from "../core/secret-texts";
import type { Kind } from "../kinds/kind";
import { HIDDEN_INPUT, type HiddenInput } from "../state/hidden-input";
import { providerTag, withProviderTag } from "../state/ownership";
import { decodeInputs, decodeOutputs, secretFields, STATE_HEADER } from "../state/record";
import type { PriorRecord } from "../state/record";
import { check } from "./check";
import { withQuotedValues } from "./conflict";
import { create } from "./create";
import { remove } from "./delete";
import { diff } from "./diff";
import { fromEngine, peekHeader, toEngine, toEngineError, toFailure, withPartialResult } from "./host";
import { lookUp, refresh } from "./read";
import type { Job, Run } from "./run";
import { update, type WriteResult } from "./update";

export type Provider = Required<Omit<dynamic.ResourceProvider<JsonObject, JsonObject>, "configure">>;

const secretsIn = (props: JsonObject): JsonObject => pick(props, secretFields(peekHeader(props)));
const resourceName = (props: JsonObject): string => asText(peekHeader(props).name);

/** Gives the lifecycle of one kind, in the shape that Pulumi's dynamic host calls. */
export function createProvider(kind: Kind, run: Run): Provider {
  /** Runs one call with its secrets masked in errors. `given` are its properties, the newest first. */
  async function call<Props extends [JsonObject, ...JsonObject[]], T>(
    given: Props,
    operation: (job: Job, ...props: Props) => T | Promise<T>,
  ): Promise<T> {
    const props = fromEngine(given);
    const job = { kind, run, name: resourceName(props[0]) };
    const secrets = props.map(secretsIn);
    run.addPlainTexts([job.name]);
    run.addSecrets(distinctSecretsIn(secrets));
    try {
      return await run.api.masking(secrets, () => operation(job, ...props));
    } catch (error) {
      throw await report(job.name, error);
    } finally {
      await run.printing;
    }
  }

  async function report(name: string, error: unknown): Promise<Error> {
    const mask = await run.masker();
    return toEngineError(name, maskError(withQuotedValues(error, mask), mask));
  }

  async function finish(
    { id, outputs, error }: WriteResult,
    news: JsonObject,
    olds: JsonObject = {},
  ): Promise<JsonObject> {
    if (!error) return toEngine(kind, outputs);
    // A secret that the write failed to remove is still there, though the program no longer has it.
    const secrets = [news, olds].map(secretsIn).flatMap(Object.keys);
    throw withPartialResult(await report(resourceName(news), error), id, toEngine(kind, outputs, secrets), news);
  }

  return {
    check: (olds, news) =>
      call([news, olds], async (job, news, olds) => {
        const result = await check(job, olds, withProvider(job, news));
        if ("faults" in result) return { failures: result.faults.map(await run.masker()).map(toFailure) };
        return { inputs: toEngine(kind, result.inputs, result.inheritedSecrets) };
      }),
    diff: (id, olds, news) =>
      call([news, olds], async (job, news, olds) => {
        const prior = decodeOutputs(kind, id, olds);
        await refuseMove(job, prior);
        return diff(job, prior, news);
      }),
    async create(news) {
      const result = await call([news], (job, news) => create(job, decodeInputs(kind, news)));
      return { id: result.id, outs: await finish(result, news) };
    },
    read: (id, props = {}) =>
      call([props], async (job, props) => {
        if (!props[STATE_HEADER])
          return { id, props: toEngine(kind, await lookUp(job, id, decodeInputs(kind, withProvider(job, props)))) };
        // `plan` and `apply` refresh only for other providers. Ours reads each object when it compares it, in `diff`.
        const outputs = run.gate ? props : await refresh(job, decodeOutputs(kind, id, props));
        if (!outputs) return { id: "" };
        run.notes.object(id).justRead = true;
        // The result has no inputs, so the engine keeps the applied ones, against which drift is measured.
        return { id, props: toEngine(kind, outputs) };
      }),
    async update(id, olds, news) {
      const result = await call([news, olds], (job, news, olds) =>
        update(job, decodeOutputs(kind, id, olds), decodeInputs(kind, news)),
      );
      return { outs: await finish(result, news, olds) };
    },
    delete: (id, olds) => call([olds], (job, olds) => remove(job, decodeOutputs(kind, id, olds))),
  };
}

// With `qoder.Provider` one stack can use several accounts. The engine starts a provider process for each.

/**
 * Completes the arguments of a resource that has a `qoder.Provider`. The class cannot do this, since a transformation
 * may choose the provider later.
 */
export function withProvider({ run }: Job, props: JsonObject): JsonObject {
  const { provider } = run.api.settings;
  if (!provider) return props;
  const header = props[HIDDEN_INPUT] as HiddenInput;
  // The data sources that have no provider may use another account on purpose.
  const own: HiddenInput = { ...header, owner: withProviderTag(header.owner, provider), lookupAccounts: undefined };
  return { ...props, [HIDDEN_INPUT]: own };
}

/**
 * To the engine, another provider or another token is no change to a resource. The state would then name an object
 * that its provider cannot see. A stack that has only the default provider is not checked, so its previews send nothing.
 */
async function refuseMove({ kind, run }: Job, prior: PriorRecord): Promise<void> {
  const { provider } = run.api.settings;
  if (!provider && !providerTag(prior.header.owner)) return;
  if (await run.account.isAccountOf(kind, prior)) return;
  throw new UserError(
    `${prior.id} is not in the account of ${provider ? `the provider ${provider}` : "the default provider"}, and Qoder ` +
      `cannot move an object between accounts. Restore its provider or credential. To move the ${kind.noun}, give the ` +
      "resource a new name and the new account's provider, and keep the old provider until that `pulumi up` has " +
      "removed the old object. If the object was deleted, run `pulumi state delete` with its URN.",
  );
}
