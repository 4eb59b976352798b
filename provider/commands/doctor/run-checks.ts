import { CORE_TOOLS } from "../../access/tools/built-in-tools";
import { isUniform, type Level, levelIn } from "../../access/tools/table";
import { BUILT_IN_TOOLSET } from "../../access/tools/toolbox";
import { POLICIES } from "../../access/tools/toolset";
import type { JsonObject } from "../../core/json";
import { membersOf, readAgent, type WireAgent } from "../../kinds/agent/reply";
import { type Check, fails, holds, mustAccept, refusal, unknown, type Verdict } from "./check";
import type { Scratch, Targets } from "./scratch";
import { builtInsOf, levels, withBuiltIns, withServer } from "./toolsets";
import { BASH, converse, mcpProbe, messageFor, tryCall, uninterrupted } from "./turn";
import type { Outcome, Probe } from "./turn";
import { coordinating } from "./write-checks";

/** Gives a session's own copy of its agent. */
const agentOf = (session?: JsonObject): WireAgent => readAgent(session?.agent) ?? {};

const SEEN: Record<Outcome, string> = {
  ran: "the call ran unasked",
  ranDespiteDenial: "the call paused, was answered with deny, and still has a successful result",
  asked: "the call paused, and did not run once it was denied",
  denied: "the service refused the call",
  silent: "the model made no call",
  unfinished: "the turn failed or did not end in time",
};

const EXPECTED: Record<Level, Outcome[]> = { allow: ["ran"], ask: ["asked"], off: ["denied", "silent"] };

const CONSEQUENCE: Record<Level, string> = {
  allow: "Agents cannot use a tool that your program grants in this way.",
  ask: "Do not rely on approvals: take such tools away instead.",
  off: "Agents can use tools that your program takes away in this way, so `capabilities` understates their access.",
};

const ARCHIVE_INSTEAD = "To stop an open session, run revoke with --archive-sessions.";

/** Silence satisfies `off`, so a caller that passes `off` must have seen the same prompt make the call. */
function judge(setting: string, level: Level, outcome: Outcome, consequence = CONSEQUENCE[level]): Verdict {
  const seen = `${setting}, ${SEEN[outcome]}`;
  if (EXPECTED[level].includes(outcome))
    return holds(`${seen}${outcome === "silent" ? ", unlike in the control" : ""}.`);
  if (outcome === "silent" || outcome === "unfinished") return unknown(`${seen}, which proves nothing. Run again.`);
  return fails(`${seen}. ${consequence}`);
}

/** Judges a setting that is safe whether or not the call runs, and says which the service did. */
function eitherWay(setting: string, outcome: Outcome, ifRan: string, ifNot: string): Verdict {
  if (outcome === "unfinished") return judge(setting, "off", outcome);
  return holds(`${setting}, ${SEEN[outcome]}. ${outcome === "ran" ? ifRan : ifNot}`);
}

/** A check that makes one call, in a new session. */
interface CallCheck extends Pick<Check, "code" | "description"> {
  /** The fields of the session's agent. */
  agent: (targets: Targets) => JsonObject;
  verdict: (outcome: Outcome) => Verdict;
}

/** The first check allows the call. It is the control, which the others need. */
function callChecks(probe: (targets: Targets) => Probe, checks: CallCheck[]): Check[] {
  return checks.map(({ code, description, agent, verdict }, index) => ({
    code,
    description,
    needs: [index === 0 ? "dialect" : checks[0]!.code],
    async run(scratch: Scratch): Promise<Verdict> {
      const session = await scratch.session(agent(scratch.targets));
      return verdict(await tryCall(scratch, converse(scratch, session), probe(scratch.targets)));
    },
  }));
}

const expecting = (level: Level, setting: string) => (outcome: Outcome) => judge(setting, level, outcome);

/** Glob keeps the list from being empty, so that only the level of Bash differs between sessions. */
const bashAt = (level: Level): JsonObject => withBuiltIns(levels("off", { Glob: "allow", Bash: level }));
const coreToolsOff = levels(
  "allow",
  Object.fromEntries(CORE_TOOLS.map((name) => [name, name === "Glob" ? "allow" : "off"])),
);
/** The provider never sends this. Agents that were made in other ways may have it. */
const deniedByDefaultConfig = {
  tools: [
    { type: BUILT_IN_TOOLSET, enabled_tools: ["Bash"], default_config: { permission_policy: { type: POLICIES.off } } },
  ],
};

const bashChecks: CallCheck[] = [
  {
    code: "allow-runs",
    description: "An allowed tool runs, which is the control for the other checks that call it.",
    agent: () => bashAt("allow"),
    verdict: expecting("allow", "With Bash allowed"),
  },
  {
    code: "ask-pauses",
    description: "A tool that asks pauses, and does not run when it is denied.",
    agent: () => bashAt("ask"),
    verdict: expecting("ask", "With Bash set to ask"),
  },
  {
    code: "off-unlisted",
    description: "A tool that is left out of `enabled_tools` does not run.",
    agent: () => bashAt("off"),
    verdict: expecting("off", "With Bash left out of enabled_tools"),
  },
  {
    code: "off-disallowed",
    description: "A tool in `disallowed_tools` does not run.",
    agent: () => withBuiltIns(coreToolsOff),
    verdict: expecting("off", "With Bash in disallowed_tools"),
  },
  {
    code: "off-no-tools",
    description: "An agent with no tools runs none.",
    agent: () => withBuiltIns(levels("off")),
    verdict: expecting("off", "With no tools"),
  },
  {
    code: "default-config",
    description: "A denial that is only in `default_config` is ignored (either answer is safe).",
    agent: () => deniedByDefaultConfig,
    verdict: (outcome) =>
      eitherWay(
        "With Bash denied only in default_config",
        outcome,
        "The service ignores that field, as the provider assumes.",
        "The service enforces that field, though the provider does not rely on it.",
      ),
  },
];

export const runChecks: Check[] = [
  ...callChecks(() => BASH, bashChecks),
  {
    code: "narrowed-session",
    description: "A session that has called a tool no longer can after a patch takes it away.",
    needs: ["allow-runs"],
    async run(scratch: Scratch): Promise<Verdict> {
      const session = await scratch.session(bashAt("allow"));
      const narrowTo = async (fields: JsonObject) => {
        await mustAccept(scratch.post(session.path, { agent: { mcp_servers: [], ...fields } }), ARCHIVE_INSTEAD);
        return builtInsOf(agentOf(await scratch.get(session.path)));
      };
      const conversation = converse(scratch, session);
      const control = await tryCall(scratch, conversation, BASH);
      if (control !== "ran") return judge("Before the session was narrowed", "allow", control);
      if (levelIn(await narrowTo(bashAt("off")), "Bash") !== "off") {
        return fails(`The service accepts a patch of a session's tools, and drops it. ${ARCHIVE_INSTEAD}`);
      }
      const outcome = await tryCall(scratch, conversation, BASH);
      if (!isUniform(await narrowTo({ tools: [] }), "off")) {
        return fails(`A patch cannot take a session's last tool away. ${ARCHIVE_INSTEAD}`);
      }
      const consequence = "revoke can report a session as narrowed while it is not. Archive open sessions instead.";
      return judge("After Bash was taken from an open session", "off", outcome, consequence);
    },
  },
  {
    code: "canceled-turn",
    description: "A cancel ends a turn that waits for approval.",
    needs: ["ask-pauses"],
    async run(scratch: Scratch): Promise<Verdict> {
      const session = await scratch.session(bashAt("ask"));
      const conversation = converse(scratch, session);
      const { ending } = await uninterrupted(scratch, conversation.say(BASH.prompt));
      if (ending !== "paused") return unknown("The turn did not pause, so there was nothing to cancel.");
      const refused = await refusal(scratch.post(session.path, { agent: bashAt("off") }));
      await refusal(scratch.post(`${session.path}/cancel`));
      await uninterrupted(scratch, conversation.follow({ timeoutMs: scratch.waits.cancelMs }));
      if (!conversation.isIdle) {
        return fails(
          `A turn that waits for approval did not end when canceled, so its call may yet run. ${ARCHIVE_INSTEAD}`,
        );
      }
      return holds(
        `A cancel ends a turn that waits for approval. A patch during it is ${refused ? "refused" : "accepted"}.`,
      );
    },
  },
  {
    code: "archived-session",
    description: "An archived session refuses a message that a live one accepts.",
    needs: ["dialect"],
    async run(scratch: Scratch): Promise<Verdict> {
      const newSession = async () => (await scratch.session(bashAt("off"))).path;
      const sendTo = (path: string) => scratch.post(`${path}/events`, { events: [messageFor(BASH)] });
      const archived = await newSession();
      await mustAccept(scratch.post(`${archived}/archive`), "revoke --archive-sessions cannot end a session.");
      const { status } = (await refusal(sendTo(archived), [400, 404, 409, 410])) ?? {};
      if (!status) {
        return fails(
          "An archived session accepts messages, though audit and revoke count it as ended. Delete it instead.",
        );
      }
      // These two may refuse the message or the route, so they count only if a live session accepts the same request.
      if (status === 400 || status === 404) await sendTo(await newSession());
      return holds(`An archived session refuses a message, with ${status}.`);
    },
  },
  {
    code: "session-listing",
    description: "An idle session is listed under its agent, with its tools.",
    needs: ["dialect"],
    async run(scratch: Scratch): Promise<Verdict> {
      const member = await scratch.agent();
      const session = await scratch.session(coordinating({ type: "agent", id: member.id, version: 1 }));
      const listedUnder = async (agentId = "") =>
        (await scratch.client.list("/sessions", { agent_id: agentId })).find(({ id }) => id === session.id);
      const listed = agentOf(await listedUnder(agentOf(session.reply).id));
      if (levelIn(builtInsOf(listed), "Glob") !== "allow") {
        return fails("An idle session is not listed with its tools under its agent, so audit and revoke can miss it.");
      }
      const [entry] = membersOf(listed);
      const roster = !entry
        ? "does not show its roster"
        : `shows its roster as ${entry.tools ? "whole agents" : "pins"}`;
      const byMember = (await listedUnder(member.id)) ? "is also" : "is not";
      return holds(`An idle session is listed with its tools. It ${roster}, and ${byMember} listed under a member.`);
    },
  },
];

/** No session here allows any other tool of the server: each asks, and is denied, or is off. */
const server =
  (others: Level, own?: Level) =>
  ({ mcp, mcpTool }: Targets): JsonObject =>
    withServer(mcp, levels(others, own && { [mcpTool]: own }));

export const mcpChecks = callChecks(
  ({ mcpTool }) => mcpProbe(mcpTool),
  [
    {
      code: "mcp-allow-runs",
      description: "The allowed MCP tool runs, which is the control for the other checks that call it.",
      agent: server("ask", "allow"),
      verdict: expecting("allow", "With the MCP tool allowed"),
    },
    {
      code: "mcp-default-ask",
      description: "Under a server's default of `ask`, the tool pauses.",
      agent: server("ask"),
      verdict: expecting("ask", "With the server's default set to ask"),
    },
    {
      code: "mcp-default-off",
      description: "Under a server's default of `deny`, the tool does not run.",
      agent: server("off"),
      verdict: expecting("off", "With the server's default set to deny"),
    },
    {
      code: "mcp-tool-off",
      description: "An MCP tool that is disabled by name does not run.",
      agent: server("ask", "off"),
      verdict: expecting("off", "With the MCP tool disabled"),
    },
    {
      code: "mcp-allow-under-deny",
      description: "A tool's own `allow` beats a server's default of `deny` (either answer is safe).",
      agent: server("off", "allow"),
      verdict: (outcome) =>
        eitherWay(
          "With the MCP tool allowed and the server's default set to deny",
          outcome,
          "A tool's own policy beats the default.",
          "The default wins, so such a tool has less than `capabilities` says. To use it, make the default ask.",
        ),
    },
  ],
);
