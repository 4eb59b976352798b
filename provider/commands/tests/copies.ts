// Makes the scratch copies of teams in one account, and opens sessions on them. Each copy is made once.

import { compareCapabilities, isGain } from "../../access/tools/capabilities";
import { ApiError } from "../../api/errors";
import { UserError } from "../../core/errors";
import { stableJson, withoutEmpty } from "../../core/json";
import { memo } from "../../core/memo";
import type { AgentSpec } from "../../kinds/agent/definition";
import { betaHeaders } from "../../kinds/agent/routes";
import { agentFromWire, agentToWire } from "../../kinds/agent/wire";
import type { Content } from "../../kinds/content";
import { textParts } from "../../kinds/wire";
import { budgetOf, type Scratch, type ScratchObject } from "../scratch";
import { capabilitiesOf, type CopyOptions, harmlessCopy, takesNoPolicy } from "./harmless";
import { agentsOf, type Team } from "./team";

/** What a session gets besides its agent. Without `--allow-live` it has only a budget. */
export interface SessionSetup {
  environmentId?: string;
  vaultIds?: string[];
  budget: number;
}

export interface OpenSession {
  session: ScratchObject;
  /** The servers that were left out are in `refusing`. */
  options: CopyOptions;
}

export class Copies {
  /** The original's name, by the id of its copy. */
  readonly names = new Map<string, string>();
  private readonly agents = new Map<string, Promise<string>>();
  private readonly skills = new Map<string, Promise<ScratchObject>>();
  private readonly probes = new Map<string, Promise<boolean>>();

  constructor(readonly scratch: Scratch) {}

  /** Qoder refuses a session if any MCP server refuses it. Such servers are then found and left out. */
  async open(team: Team, permit: readonly string[], setup: SessionSetup): Promise<OpenSession> {
    if (permit.length > 0 && setup.environmentId === undefined) {
      await this.scratch.limitedEnvironment("A case with permit needs one, so name your own with environment_id.");
    }
    const openWithout = async (refusing: string[], onRefusal?: () => Promise<string[]>): Promise<OpenSession> => {
      const options = { permit: permit.filter(takesNoPolicy), refusing };
      const [agentId] = await Promise.all([this.copyTeam(team, options), this.environment(setup)]);
      const beta = agentsOf(team).flatMap((spec) => betaHeaders(harmlessCopy(spec, options)));
      try {
        return { session: await this.session(agentId, setup, beta), options };
      } catch (error) {
        const found = isRefusal(error) ? await onRefusal?.() : undefined;
        if (!found?.length) throw error;
        return openWithout(found);
      }
    };
    return openWithout([], () => this.refusingServers(team, setup));
  }

  /** Opens a session of an agent that has no roster or skill of its own. */
  async openAlone(spec: AgentSpec, setup: SessionSetup): Promise<ScratchObject> {
    return this.session(await this.createAgent(spec), setup);
  }

  private async environment({ environmentId }: SessionSetup): Promise<string> {
    return environmentId ?? (await this.scratch.environment()).id;
  }

  private async session(agentId: string, setup: SessionSetup, beta?: string[]): Promise<ScratchObject> {
    const fields = withoutEmpty({
      title: this.scratch.name(),
      // Someone who edits the copy makes version 2, which no test runs.
      agent: { type: "agent", id: agentId, version: 1 },
      environment_id: await this.environment(setup),
      vault_ids: setup.vaultIds,
      budget: budgetOf(setup.budget),
    });
    return this.scratch.create("/sessions", fields, { beta });
  }

  private async copyTeam(team: Team, options: CopyOptions): Promise<string> {
    const copy = async (spec: AgentSpec): Promise<string> => {
      const skills = (spec.skills ?? []).map(async (binding) => {
        const content = team.skills.get(binding.skillId);
        return content ? { type: "custom", skillId: (await this.uploadSkill(content)).id } : binding;
      });
      const roster = (spec.multiagent?.agents ?? []).map(async (entry) =>
        entry.type === "agent" ? { type: entry.type, id: await copy(team.members.get(entry.id)!), version: 1 } : entry,
      );
      const [bound, agents] = await Promise.all([Promise.all(skills), Promise.all(roster)]);
      const multiagent = agents.length > 0 ? { type: "coordinator" as const, agents } : undefined;
      return this.createAgent({ ...harmlessCopy(spec, options), skills: bound, multiagent });
    };
    return copy(team.lead);
  }

  private createAgent(spec: AgentSpec): Promise<string> {
    return memo(this.agents, stableJson(spec), async () => {
      const { id, reply } = await this.scratch.createAgent({
        ...agentToWire(spec),
        name: this.scratch.name(spec.name),
      });
      const gains = compareCapabilities(capabilitiesOf(spec), capabilitiesOf(agentFromWire(reply))).filter(isGain);
      if (gains.length > 0) {
        throw new UserError(
          `Qoder did not keep the test's limits on ${gains.map(({ name }) => name).join(", ")}, so no message was ` +
            "sent. Run `pulumi-qoder doctor --write`.",
        );
      }
      this.names.set(id, spec.name ?? id);
      return id;
    });
  }

  private uploadSkill(content: Content): Promise<ScratchObject> {
    return memo(this.skills, content.bytesHash, async () => {
      const archive = { name: "files", filename: `${content.name}.zip`, blob: await content.upload() };
      return this.scratch.createWith("/skills", (metadata) => {
        const form = [archive, ...textParts({ display_title: this.scratch.name(content.name) }, metadata)];
        return this.scratch.client.request({ method: "POST", path: "/skills", form });
      });
    });
  }

  /** The error need not name the server, so each gets a session by itself. No message is sent, so it costs nothing. */
  private async refusingServers(team: Team, setup: SessionSetup): Promise<string[]> {
    const refuses = (server: { name: string; type: string; url: string }): Promise<boolean> =>
      memo(this.probes, stableJson([server.url, setup.environmentId, setup.vaultIds]), async () => {
        const probe = { name: "probe", model: team.lead.model, mcpServers: [server] };
        const agentId = await this.createAgent(harmlessCopy(probe, { permit: [], refusing: [] }));
        return this.session(agentId, setup).then(() => false, isRefusal);
      });
    const servers = agentsOf(team).flatMap(({ mcpServers = [] }) => mcpServers);
    const results = await Promise.all(servers.map(refuses));
    return [...new Set(servers.filter((_server, index) => results[index]).map(({ url }) => url))].sort();
  }
}

const isRefusal = (error: unknown): boolean => error instanceof ApiError && error.enveloped && error.status !== 429;
