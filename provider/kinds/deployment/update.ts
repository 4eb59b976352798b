import type { QoderClient } from "../../api/client";
import { path } from "../../api/request";
import { UserError } from "../../core/errors";
import { type JsonObject, withoutEmpty } from "../../core/json";
import { LIVE_VALUE } from "../../core/unsupplied";
import { sendCarrying } from "../carry";
import type { Observed, PriorSpec, UpdateRequest } from "../kind";
import { changedFields } from "../wire";
import { withUnmanagedKeys } from "./carry";
import { type DeploymentSpec, type Mount, mountKey } from "./definition";
import { hideKeptVariables, revealKeptVariables } from "./omitted";
import { fromWire, mountsWithTokens, toWire } from "./wire";

const repositoryUrls = (mounts: Mount[]): string[] => mounts.flatMap(({ url }) => url ?? []);

/** No reply shows tokens. Those of an adopted or recovered deployment are not known, so the next write sends them. */
export function restoreWriteOnlyFields(
  { spec }: Observed<DeploymentSpec>,
  prior: PriorSpec<DeploymentSpec>,
): DeploymentSpec {
  const { resources = [], initialEvents = [], repositoryTokens = [] } = prior.spec;
  const urls = repositoryUrls(spec.resources ?? []);
  const knowsTokens = prior.source === "state" || prior.source === "sent";
  return withoutEmpty({
    ...spec,
    resources: spec.resources?.map((mount) => {
      const declared = resources.filter((other) => mountKey(other) === mountKey(mount));
      return withoutDefault(mount, "mountPath", declared);
    }),
    initialEvents: spec.initialEvents?.map((event, index) =>
      withoutDefault(event, "maxIterations", initialEvents.slice(index, index + 1)),
    ),
    environmentVariables: hideKeptVariables(spec.environmentVariables, prior),
    repositoryTokens: repositoryTokens.filter(({ url }) => knowsTokens && urls.includes(url)),
  });
}

/** Drops a key that the service filled in, because the declaration left it out. */
function withoutDefault<T>(entry: T, key: keyof T, declared: T[]): Partial<T> {
  const { [key]: _filled, ...rest } = entry;
  return declared.length > 0 && declared.every((each) => each[key] === undefined) ? (rest as Partial<T>) : entry;
}

/** Pauses before the other changes and resumes after them, so that no run starts on half of an update. */
export async function update(
  api: QoderClient,
  live: Observed<DeploymentSpec>,
  request: UpdateRequest<DeploymentSpec>,
): Promise<JsonObject> {
  const post = (route: string, body?: JsonObject): Promise<JsonObject> =>
    api.request({ method: "POST", path: path`/deployments/${live.id}` + route, body });
  const { next } = request;
  const changed = request.changed
    .filter((field) => field !== "paused")
    .map((field) => (field === "repositoryTokens" ? "resources" : field));
  if (changed.includes("resources")) refuseTokenLoss(request);

  const togglesPause = request.changed.includes("paused");
  let reply = live.reply ?? {};
  if (togglesPause && next.paused) reply = await post("/pause");
  if (changed.length > 0) {
    const liveVariables = fromWire(live.reply ?? {}).environmentVariables as DeploymentSpec["environmentVariables"];
    const environmentVariables = revealKeptVariables(next.environmentVariables, liveVariables);
    const patch = changedFields(toWire({ ...next, environmentVariables }), { ...request, changed });
    // The service may quote the request in an error.
    const kept = Object.keys(environmentVariables)
      .filter((name) => next.environmentVariables?.[name] === LIVE_VALUE)
      .map((name) => environmentVariables[name]);
    reply = await sendCarrying(
      (refused) => withUnmanagedKeys(patch, live, refused),
      (body) => api.masking([{ kept }], () => post("", body)),
    );
  }
  return togglesPause && !next.paused ? post("/unpause") : reply;
}

/** `resources` is replaced whole, so a repository that someone else has added would be sent without its token. */
function refuseTokenLoss({ next, declared = next }: UpdateRequest<DeploymentSpec>): void {
  const own = repositoryUrls(declared.resources ?? []);
  const losesToken = mountsWithTokens(next).some(
    ({ url, authorizationToken, password }) => url && !own.includes(url) && !authorizationToken && !password,
  );
  if (!losesToken) return;
  throw new UserError(
    "A repository was added to resources outside Pulumi, and writing the list would drop its token, which cannot be " +
      "read. Nothing was written. To keep it, declare it with its token. To remove it, run `pulumi up --refresh` " +
      "without keeping drift, or `pulumi-qoder apply --on-drift revert`.",
  );
}
