import { Graph } from "../../access";
import { getSession } from "../../account/sessions";
import { ApiError } from "../../api/errors";
import { path } from "../../api/request";
import { asUserError, UserError } from "../../core/errors";
import type { JsonObject } from "../../core/json";
import { withoutRefusedExtras } from "../../kinds/agent/carry";
import { betaHeaders } from "../../kinds/agent/routes";
import { sendCarrying } from "../../kinds/carry";
import { isLive, parseSession, type Session } from "../../kinds/session/parse";
import { converge, NotKeptError, type RevokeRun, type Write } from "./converge";
import { actionOn } from "./decide";
import { narrowTools } from "./narrow";
import { capabilitiesIn, holdingsOf, isPatchable } from "./scope";
import { stopTurn } from "./turns";
import type { RevokeAction } from "./types";
import { maskingTexts, warnOfGains } from "./write-agent";

/** Narrows a session and ends its turn. If it still has a capability then, it is archived or reported. */
export async function revokeInSession(run: RevokeRun, planned: RevokeAction): Promise<void> {
  const { api, inventory, scope } = run;
  const { kind, id, name, capabilities } = planned;
  let session: Session | undefined;
  const read = async (): Promise<Session | undefined> => {
    const found = await getSession(api, id);
    return (session = found && isLive(found) ? found : undefined);
  };
  let hasCanceled = false;
  const cancel = async (justRead?: Session): Promise<void> => {
    if (!(await stopTurn(run, id, justRead)) || hasCanceled) return;
    hasCanceled = true;
    run.done.push({ kind, id, name, action: "cancel-turn", capabilities });
  };
  /** The service may refuse a patch or an archive during a turn. */
  const cancelIfRefused = async (error: unknown): Promise<never> => {
    if (error instanceof ApiError && error.status === 409) await cancel();
    throw error;
  };

  // A patch has no version check, so it is made from a read just before it.
  const nextPatch = async (accepted: number): Promise<Write | undefined> => {
    const live = await read();
    if (!live) return undefined;
    const node = inventory.sessionNode(live);
    const own = holdingsOf(new Graph([node]), node, scope).filter(isPatchable);
    const send = async (): Promise<void> => {
      // A reply may hide the roster, and `[]` is not known to clear a session's tools, so the toolset stays.
      const options = { keepToolset: true, removeServers: accepted > 0 };
      const lists = narrowTools(live.agent, capabilitiesIn(own), options);
      const request = { method: "POST", path: path`/sessions/${id}`, beta: betaHeaders(lists) } as const;
      const patch = (): Promise<JsonObject> =>
        sendCarrying(
          (refused) => ({ agent: withoutRefusedExtras(lists, refused) }),
          (body) => api.request({ ...request, body }),
        );
      const reply = await maskingTexts(run, lists, patch).catch(cancelIfRefused);
      const { snapshot } = inventory.sessionNode(parseSession(reply)).setup;
      warnOfGains(run, `session ${id}`, node.setup.snapshot.capabilities, snapshot.capabilities);
    };
    return own.length > 0 ? { actions: [actionOn(node, "narrow", own)], send } : undefined;
  };
  const patchFailure = await converge(run, nextPatch).catch(asUserError);
  // An archive would not end a turn, and would make it impossible to cancel.
  await cancel(patchFailure ? undefined : session);
  if (patchFailure && !(scope.archiveSessions && isLasting(patchFailure))) throw patchFailure;
  if (!session) return;

  const node = inventory.sessionNode(session);
  const holdings = holdingsOf(await inventory.graphOf(node), node, scope);
  if (holdings.length === 0) return;
  if (!scope.archiveSessions) return void run.abandoned.add(id);
  const send = (): Promise<unknown> =>
    api.request({ method: "POST", path: path`/sessions/${id}/archive` }).catch(cancelIfRefused);
  await converge(run, async () => (await read()) && { actions: [actionOn(node, "archive", holdings)], send });
  // A turn may have begun just before the archive.
  const stopped = await stopTurn(run, id).catch(asUserError);
  if (!(stopped instanceof UserError)) return;
  throw new UserError(
    "It is archived, but a turn that began just before may still be running. Watch it in the console.",
  );
}

/** Whether the service dropped or refused a patch. An archive is final, so it must not follow a timeout or an outage. */
const isLasting = (error: UserError): boolean =>
  error instanceof NotKeptError || (error instanceof ApiError && [400, 403, 405, 409].includes(error.status ?? 0));
