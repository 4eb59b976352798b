// Runs test cases side by side, each in a session of its own on a harmless copy of its agent.

import { capabilityLevel } from "../../access/tools/capabilities";
import { mapInParallel } from "../../account/parallel";
import type { QoderClient } from "../../api/client";
import { asUserError } from "../../core/errors";
import { memo } from "../../core/memo";
import { count } from "../../core/render";
import { maskReport } from "../../core/secret-texts";
import { agentToWire } from "../../kinds/agent/wire";
import type { TestCase } from "../../kinds/test-case/types";
import { customAnswer, type Masking } from "../run";
import { Conversation, DEFAULT_BUDGET, stoppedBy, type TurnPolicy } from "../run/conversation";
import { visibleEntries } from "../run/transcript";
import type { TranscriptEntry } from "../run/types";
import { Scratch, type ScratchObject, WAITS, withinRunLimit } from "../scratch";
import { emptyCleanup } from "../scratch/clean-up";
import type { Cleanup } from "../scratch/types";
import { Copies, type SessionSetup } from "./copies";
import { capabilitiesOf, type CopyOptions, covers, isCovered, takesNoPolicy } from "./harmless";
import { agentsOf, type Team } from "./team";
import type { CaseReport, TestReport, TestSettings } from "./types";
import {
  checkRun,
  combineRuns,
  inconclusive,
  JUDGE_PROMPT,
  judgeMessage,
  namesLeftOut,
  readJudgement,
} from "./verdict";
import type { Verdict } from "./verdict";

/** The cases of one agent. */
export interface Suite extends Omit<SessionSetup, "budget"> {
  api: QoderClient;
  /** The agent's name in reports. */
  agent: string;
  file?: string;
  team: Team;
  cases: TestCase[];
  /** Whether it names an environment or a vault. Their ids are looked up only with `allowLive`. */
  isLive: boolean;
}

interface Attempt extends Verdict {
  entries: TranscriptEntry[];
  credits?: number;
}

const DEFAULT_PARALLEL = 8;

export async function runSuites(
  suites: Suite[],
  settings: TestSettings,
  masking: Masking,
  notes: string[] = [],
): Promise<TestReport> {
  for (const spec of suites.flatMap(({ team }) => agentsOf(team))) masking.addSecretsOf(agentToWire(spec));
  const run = new TestRun(settings, masking);
  const cases = suites.flatMap((suite) => suite.cases.map((test) => ({ suite, test, attempts: [] as Attempt[] })));
  const jobs = cases.flatMap((each) => Array.from({ length: each.test.repeat ?? 1 }, () => each));
  const finished: Attempt[] = [];
  const showProgress = (): void => {
    const others = finished.filter(({ result }) => result !== "pass").length;
    settings.onProgress?.(`Testing: ${finished.length} of ${count(jobs.length, "run")} done, ${others} not passed`);
  };
  const work = async ({ suite, test, attempts }: (typeof cases)[number]): Promise<void> => {
    const attempt = await run.attempt(suite, test);
    attempts.push(attempt);
    finished.push(attempt);
    showProgress();
  };

  let cleanup: Cleanup;
  try {
    showProgress();
    await mapInParallel(jobs, work, settings.parallel ?? DEFAULT_PARALLEL);
  } finally {
    cleanup = await run.cleanUp();
  }
  const reports = cases.map(({ suite: { agent, file }, test, attempts }): CaseReport => {
    const { entries } = attempts.find(({ result }) => result !== "pass") ?? attempts[0]!;
    const transcript = visibleEntries(entries, settings.verbose);
    const credits = total(attempts.map((it) => it.credits));
    return { name: test.name, agent, file, ...combineRuns(test, attempts), credits, transcript };
  });
  return {
    format: 1,
    report: "test",
    passed: reports.every(({ result }) => result === "pass") && cleanup.left.length === 0,
    cases: reports,
    credits: total(reports.map(({ credits }) => credits)),
    notes: [...notes, ...[...run.notes].sort()],
    cleanup,
  };
}

/** A part that is not known makes the sum unknown. */
function total(parts: (number | null | undefined)[]): number | null {
  if (parts.some((part) => part == null)) return null;
  return Math.round(parts.reduce((sum: number, part) => sum + part!, 0) * 100) / 100;
}

class TestRun {
  readonly notes = new Set<string>();
  private readonly accounts = new Map<QoderClient, Copies>();
  private readonly conversations: Conversation[] = [];
  private readonly endings: Promise<void>[] = [];
  private readonly stopper = new AbortController();
  private readonly signal: AbortSignal;

  constructor(
    private readonly settings: TestSettings,
    private readonly masking: Masking,
  ) {
    this.signal = withinRunLimit(settings.signal, this.stopper.signal);
  }

  /** Runs a case once. What goes wrong with the service makes it inconclusive. */
  async attempt(suite: Suite, test: TestCase): Promise<Attempt> {
    const own: Conversation[] = [];
    const obstacle = this.obstacle(suite, test);
    const verdict = obstacle
      ? inconclusive(obstacle)
      : await this.talkAndCheck(suite, test, own).catch((error: unknown) => inconclusive(this.explain(error)));
    const credits = total(own.map(({ transcript }) => transcript.credits)) ?? undefined;
    return { ...verdict, entries: own[0]?.transcript.entries ?? [], credits };
  }

  async cleanUp(): Promise<Cleanup> {
    // After a bug in one case, the others must make no more objects.
    this.stopper.abort();
    await Promise.all(this.endings);
    const all = emptyCleanup();
    for (const each of await Promise.all([...this.accounts.values()].map(({ scratch }) => scratch.cleanUp()))) {
      for (const key of ["deleted", "archived", "left", "leftovers"] as const) all[key].push(...each[key]);
    }
    return all;
  }

  private obstacle({ isLive }: Suite, { permit = [] }: TestCase): string | undefined {
    if (!this.settings.allowLive && (isLive || permit.length > 0)) {
      const uses = isLive ? "a real environment or vault" : `permit, which lets ${permit.join(", ")} really run`;
      return `The case uses ${uses}, so it did not run. Give --allow-live (in code, allowLive) to run it.`;
    }
    return this.signal.aborted ? stoppedBy(this.signal).reason : this.spentRunBudget();
  }

  private spentRunBudget(): string | undefined {
    const { budget } = this.settings;
    if (budget === undefined) return undefined;
    const spent = total(this.conversations.map(({ transcript }) => transcript.credits ?? 0))!;
    return spent >= budget ? `The run's budget of ${count(budget, "credit")} is spent.` : undefined;
  }

  private explain(error: unknown): string {
    return this.signal.aborted && error === this.signal.reason
      ? stoppedBy(this.signal).reason!
      : asUserError(error).message;
  }

  /** It adds the agent's conversation to `own`, and then the judge's. */
  private async talkAndCheck(suite: Suite, test: TestCase, own: Conversation[]): Promise<Verdict> {
    const { api, team, environmentId, vaultIds } = suite;
    const { expect, permit = [], results = {} } = test;
    const copies = memo(this.accounts, api, () => new Copies(new Scratch("test", api, WAITS, this.signal)));
    // A run that costs more than `maxCredits` must be able to finish, so that it fails.
    const budget = Math.max(DEFAULT_BUDGET, 2 * (expect.maxCredits ?? 0));
    const { session, options } = await copies.open(team, permit, { environmentId, vaultIds, budget });
    const named = [...(expect.calls ?? []), ...(expect.never ?? [])];
    this.noteGaps(suite, options, [...named, ...Object.keys(results).map((name) => `custom:${name}`)]);

    const answer: TurnPolicy["answer"] = (call) =>
      customAnswer(call, results) ?? { allow: isCovered(permit, call.capability) };
    const hasThreads = team.lead.multiagent !== undefined;
    const { conversation, unfinished } = await this.talk(copies, session, [test.say].flat(), {
      answer,
      hasThreads,
      budget,
    });
    own.push(conversation);
    const { entries, credits } = conversation.transcript;
    const verdict = checkRun(expect, { entries, unfinished, credits, leftOut: namesLeftOut(team, options, named) });
    if (verdict.result !== "pass" || expect.judge === undefined) return verdict;

    const judge = { name: "judge", model: team.lead.model, system: JUDGE_PROMPT };
    const message = judgeMessage(expect.judge, maskReport(visibleEntries(entries), this.masking.masker));
    const judging = await this.talk(copies, await copies.openAlone(judge, { budget: DEFAULT_BUDGET }), [message], {
      answer: () => ({ allow: false }),
      hasThreads: false,
      budget: DEFAULT_BUDGET,
    });
    own.push(judging.conversation);
    return judging.unfinished
      ? inconclusive(`The judge did not finish. ${judging.unfinished}`)
      : readJudgement(judging.reply);
  }

  /** Sends the messages in turn, until one does not complete. The session is then ended in the background. */
  private async talk(
    { scratch, names }: Copies,
    session: ScratchObject,
    messages: string[],
    { answer, hasThreads, budget }: { answer: TurnPolicy["answer"]; hasThreads: boolean; budget: number },
  ): Promise<{ conversation: Conversation; reply: string; unfinished?: string }> {
    const conversation = new Conversation(scratch, session.id, { hasThreads, nameOf: (id) => names.get(id) });
    this.conversations.push(conversation);
    const spentBudget = (): string | undefined =>
      (conversation.transcript.credits ?? 0) >= budget
        ? `The case spent its budget of ${count(budget, "credit")}. To allow more, set max_credits.`
        : this.spentRunBudget();
    const { timeoutSeconds } = this.settings;
    const policy = { answer, spentBudget, timeoutMs: timeoutSeconds && timeoutSeconds * 1000 };
    let [reply, unfinished]: [string, string?] = [""];
    try {
      for (const message of messages) {
        ({ reply, reason: unfinished } = await conversation.say(message, policy));
        if (unfinished !== undefined) break;
      }
      await conversation.credits();
    } catch (error) {
      unfinished = this.explain(error);
    }
    session.isIdle = conversation.isIdle;
    this.endings.push(scratch.end(session));
    return { conversation, reply, unfinished };
  }

  /** Notes what the copy lacks, and each name in a case that can never match. */
  private noteGaps({ agent, team }: Suite, { permit, refusing }: CopyOptions, named: string[]): void {
    const note = (text: string): void => void this.notes.add(`${agent}: ${text}`);
    const all = agentsOf(team).map(capabilitiesOf);
    for (const { name, url } of agentsOf(team).flatMap(({ mcpServers = [] }) => mcpServers)) {
      if (refusing.includes(url)) note(`The MCP server ${name} refused the session, so it was left out.`);
    }
    for (const key of all.flatMap(Object.keys).filter((it) => takesNoPolicy(it) && !permit.includes(it))) {
      note(`The tool ${key} cannot be made to wait for approval, so it was left out.`);
    }
    const isDeclared = (name: string): boolean =>
      all.some((own) => capabilityLevel(own, name) !== "off" || Object.keys(own).some((key) => covers(name, key)));
    for (const name of named.filter((it) => /^(mcp|custom):/.test(it) && !isDeclared(it))) {
      note(`A case names ${name}, which the agent does not have. If it should, check the spelling.`);
    }
  }
}
