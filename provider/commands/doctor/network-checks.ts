// These checks ask a sandbox to connect to a host that the user names, and that no scratch environment lists.

import type { WireEvent } from "../../kinds/session/events";
import { type Check, fails, holds, refusal, unknown, type Verdict } from "./check";
import type { NetworkType, Scratch } from "./scratch";
import { levels, withBuiltIns } from "./toolsets";
import { bashProbe, converse, runProbe } from "./turn";

/** `blocked` is no reply, or an error status, which a proxy may give. `unclear` is a turn with no result of curl. */
type Reach = "reached" | "blocked" | "unclear";

const UNCLEAR = "The turn gave no result of curl, which proves nothing. Run again.";

async function tryHost(scratch: Scratch, network: NetworkType): Promise<Reach> {
  const command = `curl -s -o /dev/null -m 20 -w 'doctor-status=%{http_code}' https://${scratch.targets.unlistedHost}/`;
  const session = await scratch.session(withBuiltIns(levels("off", { Bash: "allow" })), network);
  return reachIn((await runProbe(scratch, converse(scratch, session), bashProbe(command))).events);
}

/** Reads curl's own output. What the model says of it does not count. */
export function reachIn(events: WireEvent[]): Reach {
  const results = events.filter(({ type }) => type === "agent.tool_result");
  const outputs = JSON.stringify(results.map(({ content }) => content));
  const statuses = [...outputs.matchAll(/doctor-status=(\d{3})/g)].map(([, status]) => Number(status));
  if (statuses.length === 0) return "unclear";
  return statuses.some((status) => status >= 200 && status < 400) ? "reached" : "blocked";
}

async function keepsToItsList(scratch: Scratch, network: NetworkType, consequence: string): Promise<Verdict> {
  const [reach, host] = [await tryHost(scratch, network), scratch.targets.unlistedHost];
  if (reach === "unclear") return unknown(UNCLEAR);
  if (reach === "blocked") return holds(`A network of the type ${network} did not reach ${host}, unlike the control.`);
  return fails(`A network of the type ${network} reached ${host}, which it does not list. ${consequence}`);
}

export const networkChecks: Check[] = [
  {
    code: "unrestricted-network",
    description: "An `unrestricted` network reaches the host, which is the control for the other two checks.",
    needs: ["allow-runs", "environment-networking"],
    async run(scratch: Scratch): Promise<Verdict> {
      const [reach, host] = [await tryHost(scratch, "unrestricted"), scratch.targets.unlistedHost];
      if (reach === "reached") return holds(`An unrestricted network reached ${host}.`);
      if (reach === "unclear") return unknown(UNCLEAR);
      return unknown(`Even an unrestricted network got no page from https://${host}/. Name a host that serves one.`);
    },
  },
  {
    code: "limited-network",
    description: "A `limited` network does not reach the host.",
    needs: ["unrestricted-network"],
    run: (scratch) =>
      keepsToItsList(scratch, "limited", "Do not rely on its list. Use the type allowed_hosts if its check holds."),
  },
  {
    code: "allowed-hosts-network",
    description: "A network of the type `allowed_hosts` does not reach the host, if the service has that type.",
    needs: ["unrestricted-network", "allowed-hosts-type"],
    async run(scratch: Scratch): Promise<Verdict> {
      const refused = await refusal(scratch.environmentWith("allowed_hosts"), [400]);
      if (refused) return holds("The service refuses the type allowed_hosts, so no environment relies on it.");
      return keepsToItsList(
        scratch,
        "allowed_hosts",
        "`audit --reaches` understates what such an environment reaches.",
      );
    },
  },
];
