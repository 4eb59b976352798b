// A candidate is an agent as the files declare it now, which may not be applied yet.

import type { Declared } from "../../commands/tests/team";
import { asUserError, UserError } from "../../core/errors";
import { asText, jsonEqual, type JsonObject, omit } from "../../core/json";
import { memo } from "../../core/memo";
import { formatPath, printable, snakeCase } from "../../core/text";
import { type Declaration, loadTree, variableValue, type Vars } from "../../files";
import { type Adoption, readStackAdoptions } from "../../files/load/adoptions";
import { addressOf } from "../../files/load/layout";
import type { Reference } from "../../files/load/reference";
import { closeServers } from "../../files/load/tool-map";
import { missingVariable } from "../../files/load/variables";
import { throwIfAny } from "../../files/yaml/faults";
import { agent } from "../../kinds/agent";
import type { AgentSpec } from "../../kinds/agent/definition";
import type { Content } from "../../kinds/content";
import type { Fault } from "../../kinds/kind";
import { currentVersion, pinsIn } from "../../kinds/references";
import { findFaults } from "../../kinds/rules";
import type { ManagedResource } from "../engine/state";

/** Takes the place of an id, as in `agent_agents/refunds`. No real id has a slash. */
const placeholderFor = ({ kind, address }: Declaration): string => kind.idPrefix + address;
const addressIn = (placeholder: string): string => placeholder.slice(placeholder.indexOf("_") + 1);

/** Gives the id and the version for a `$ref` that follows another file. */
type Follow = (target: Declaration) => { id: string; version?: unknown };

/** The files of one tree, as one stack reads them, beside what that stack has deployed. */
export class Candidates {
  private readonly declarations: Map<string, Declaration>;
  private readonly adoptions: Map<string, Adoption>;
  private readonly deployed: Map<string, ManagedResource>;
  private readonly contents = new Map<string, Promise<{ content: Content; fields: JsonObject }>>();

  /** Only the agents that are tested need their variables, so a credential's may be unset. */
  constructor(
    directory: string,
    stack: string,
    private readonly vars: Vars,
    managed: ManagedResource[],
  ) {
    this.declarations = new Map(loadTree(directory, stack, "unknown").map((each) => [each.address, each]));
    this.adoptions = readStackAdoptions({ directory }, stack);
    this.deployed = new Map(managed.map((each) => [addressOf(each.kind, each.resource.name), each]));
  }

  declares(address: string): boolean {
    return this.declarations.has(address);
  }

  /** Gives the id of the live object at an address, if the stack has deployed or adopted one. */
  liveId(address: string): string | undefined {
    return this.find(this.deployed, address)?.prior.id ?? this.find(this.adoptions, address)?.id;
  }

  /** Gives the agent, with the members and skills that it follows. */
  async read(address: string): Promise<{ lead: AgentSpec; declared: Declared }> {
    const [agents, skills] = [new Map<string, AgentSpec>(), new Map<string, Content>()];
    for (const each of this.dependenciesOf(address)) {
      if (each.kind === agent) agents.set(placeholderFor(each), this.specOf(each));
      else skills.set(placeholderFor(each), (await this.contentOf(each)).content);
    }
    return { lead: this.specOf(this.declarations.get(address)!), declared: { agents, skills } };
  }

  /** Whether an apply would change the agent, or a member or a skill that it follows. Labels do not count. */
  async hasChanged(address: string): Promise<boolean> {
    const asDeployed: Follow = (target) => {
      const prior = this.find(this.deployed, target.address)?.prior;
      return prior ? { id: prior.id, version: currentVersion(target.kind, prior) } : { id: placeholderFor(target) };
    };
    for (const each of [this.declarations.get(address)!, ...this.dependenciesOf(address)]) {
      const applied = this.find(this.deployed, each.address)?.applied.spec;
      if (!applied) return true;
      const isSame =
        each.kind === agent
          ? jsonEqual(omit(applied, ["metadata"]), omit(this.specOf(each, asDeployed), ["metadata"]))
          : applied.contentHash === (await this.contentOf(each)).fields.contentHash;
      if (!isSame) return true;
    }
    return false;
  }

  /** A renamed file keeps what its former address had. */
  private find<T>(byAddress: Map<string, T>, address: string): T | undefined {
    const declaration = this.declarations.get(address);
    const former = declaration?.options.aliases.map((stem) => addressOf(declaration.kind, stem)) ?? [];
    return [address, ...former].map((each) => byAddress.get(each)).find(Boolean);
  }

  /** Lists the agent's skills and members, and the members' skills. A member's own roster is never used. */
  private dependenciesOf(address: string): Declaration[] {
    const followedBy = (declaration: Declaration): Declaration[] =>
      pinsIn(agent, this.specOf(declaration)).flatMap(({ id }) => this.declarations.get(addressIn(id)) ?? []);
    const direct = followedBy(this.declarations.get(address)!);
    const ofMembers = direct.filter(({ kind }) => kind === agent).flatMap(followedBy);
    return [...new Set([...direct, ...ofMembers.filter(({ kind }) => kind !== agent)])];
  }

  private specOf(declaration: Declaration, follow: Follow = (it) => ({ id: placeholderFor(it) })): AgentSpec {
    const { pins = {} } = this.find(this.adoptions, declaration.address) ?? {};
    const link = (reference: Reference): unknown => {
      const target = this.declarations.get(reference.address);
      const held = this.find(new Map(Object.entries(pins)), reference.address);
      // A pin that the adopt file keeps at an old version, or on an external object, names what is live.
      const { id, version } =
        target && (reference.latest || held === undefined)
          ? follow(target)
          : { id: this.liveId(reference.address) ?? "", version: held };
      return reference.pin ? reference.pin(id, reference.latest ? "latest" : version) : id;
    };
    const args = { name: declaration.stem, ...this.argumentsOf(declaration, link) };
    refuse(declaration, findFaults(agent, args, { extraBuiltInTools: "any", adopted: true, spell: snakeCase }));
    return agent.inputs.normalize(args) as AgentSpec;
  }

  private argumentsOf(declaration: Declaration, link?: (reference: Reference) => unknown): JsonObject {
    const missing: Fault[] = [];
    const args = declaration.argsBy((reference) => {
      const value = reference.to === "var" ? variableValue(this.vars, reference) : link?.(reference);
      if (value === undefined) missing.push(missingVariable(this.vars, reference));
      return value;
    }, closeServers);
    refuse(declaration, missing);
    return args;
  }

  private contentOf(skill: Declaration): Promise<{ content: Content; fields: JsonObject }> {
    return memo(this.contents, skill.address, () => {
      const applied = this.find(this.deployed, skill.address)?.applied.spec ?? {};
      return skill.kind.inputs.localContent!.read(asText(this.argumentsOf(skill).path), applied).catch((error) => {
        throw new UserError(printable(`${skill.file}: It ${asUserError(error).message}`));
      });
    });
  }
}

function refuse({ file }: Declaration, faults: Fault[]): void {
  throwIfAny(faults.map(({ path, message }) => ({ file, message: `${formatPath(path) || "It"} ${message}` })));
}
