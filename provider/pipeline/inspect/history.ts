import { historiesIn, type TextDiffer } from "../../commands/history";
import { textsIn } from "../../core/json";
import { loadTokenFinder } from "../../core/tokens";
import { agent } from "../../kinds/agent";
import type { Engine, Environment } from "../engine/engine";
import { EARLIER_UPDATES, readSecrets, reportSecrets } from "../engine/secrets";
import { readResources } from "../engine/state";
import { withTarget } from "../engine/target";
import type { HistoryReport, HistorySettings } from "../inspect-types";
import { textDiffs } from "../report/difference";

/** Reads each account of the stack or, without a stack, the one that `env` names. */
export async function runHistory(
  engine: Engine | undefined,
  env: Environment | undefined,
  { agent: given, since, diff }: HistorySettings,
): Promise<HistoryReport> {
  const all = await withTarget(engine, env, async (target) =>
    historiesIn(target, {
      agent: given,
      since: since?.getTime(),
      diffTexts: diff ? await loadTextDiffer(engine, env) : undefined,
    }),
  );
  const agents = given === undefined ? all.filter(({ versions }) => versions.length > 0) : all;
  return { format: 1, report: "history", agents };
}

async function loadTextDiffer(engine: Engine | undefined, env: Environment | undefined): Promise<TextDiffer> {
  const [findTokens, current, earlier, state] = await Promise.all([
    loadTokenFinder(),
    reportSecrets(engine, env),
    engine ? readSecrets(engine, EARLIER_UPDATES) : [],
    engine?.exportState() ?? {},
  ]);
  const secretFields = new Map(readResources(state).managed.map((each) => [each.prior.id, each.secretFields]));
  return (id, changes) => {
    // A private key has several lines, so it must be found before a diff splits it.
    const tokens = textsIn(changes.map(({ from, to }) => [from, to])).flatMap(findTokens);
    return textDiffs(agent, changes, secretFields.get(id) ?? [], [...current, ...earlier, ...tokens]);
  };
}
