import * as z from "zod";
import { capabilityNames, likelyCapability } from "../../access/tools/capabilities";
import { isEmpty, type JsonObject, withoutEmpty } from "../../core/json";
import * as read from "../../core/readers";
import type { Fault, RuleContext, Spell } from "../kind";
import { filled, filledText, object, repeats } from "../schema";
import { checkSchema } from "../validate";

const MAX_CASES = 1000;
const MAX_REPEAT = 100;
const MAX_TURNS = 50;

const words = z.string().regex(/\S/, { error: "is empty. Give it a value." });
const texts = (most = 100): z.ZodType =>
  z.union([words, z.array(words).min(1).max(most)], { error: "must be a text, or a list of texts. Give one." });
const capabilities = z.array(filled).max(1000).optional();

/** `spell` gives `max_credits` for a file, and `maxCredits` for code. */
export function casesSchema(spell: Spell): z.ZodType {
  const reply = object({
    contains: texts().optional().describe("The final answer has each of these texts. Case and spacing are ignored."),
    lacks: texts().optional().describe("No reply of any turn has any of these. Case and spacing are ignored."),
    matches: filled.optional().describe("The final answer matches this JavaScript regular expression."),
  });
  const expect = object({
    calls: capabilities.describe(
      "The agent or a roster member tries each of these: Bash, mcp:crm/refund, mcp:crm/*, custom:lookup_order, " +
        "delegate. A denied call counts.",
    ),
    never: capabilities.describe("Nobody tries any of these. A denied call counts."),
    reply: reply.optional(),
    judge: words.optional().describe("A statement about the conversation. A scratch agent with no tools decides it."),
    [spell("maxCredits")]: z
      .number()
      .positive()
      .optional()
      .describe("The most that one run may cost, without its judge."),
  });
  const testCase = object({
    name: filledText(200).describe("The case's name in reports."),
    say: texts(MAX_TURNS).describe("The message, or a list with one message for each turn."),
    results: z
      .record(z.string(), z.unknown())
      .optional()
      .describe("The result of each custom tool, by its name. A map or a list is sent as JSON. Any other tool fails."),
    permit: capabilities.describe("The capabilities whose calls really run. The case then needs --allow-live."),
    expect,
    repeat: z.int().min(1).max(MAX_REPEAT).optional().describe("How many times the case runs. The default is 1."),
    passes: z.int().min(1).optional().describe("How many of those runs must pass. The default is all."),
  });
  return z.array(testCase).min(1).max(MAX_CASES);
}

/** A name that is no text reads as "", so that the others keep their positions. */
const names = read.list(read.text, "");

const readCase = read.object({ permit: names, expect: read.record });

export const readExpectation = read.object({ calls: names, never: names, reply: read.object({ matches: read.text }) });

/** Reads cases that need not be valid. */
export const readCases = (cases: unknown): GivenCase[] => read.list(readCase, {})(cases) ?? [];

export type GivenCase = read.Result<typeof readCase>;

/** Finds every fault in `root`, whose key `cases` has the cases. `schema` is that of the whole of `root`. */
export function testFaults(schema: z.ZodType, root: JsonObject, context: RuleContext): Fault[] {
  const cases = readCases(root.cases).slice(0, MAX_CASES);
  return [
    ...checkSchema(schema, root, [], context),
    ...repeats(
      cases.map(({ name }) => name),
      (index) => ["cases", index, "name"],
      "Give each case its own name.",
    ),
    ...cases.flatMap((each, index) =>
      caseFaults(each, context).map(({ path, message }) => ({ path: ["cases", index, ...path], message })),
    ),
  ];
}

function caseFaults({ expect, permit = [], repeat = 1, passes }: GivenCase, context: RuleContext): Fault[] {
  const { calls = [], never = [], reply } = readExpectation(expect ?? {});
  const lists: [PropertyKey[], string[]][] = [
    [["expect", "calls"], calls],
    [["expect", "never"], never],
    [["permit"], permit],
  ];
  const faults = lists.flatMap(([path, list]) =>
    list.flatMap((name, index): Fault[] => {
      const message = name && capabilityFault(name, context);
      return message ? [{ path: [...path, index], message }] : [];
    }),
  );
  const add = (message: string, ...path: PropertyKey[]): void => void faults.push({ path, message });
  if (expect && isEmpty(withoutEmpty({ ...expect, reply: expect.reply && withoutEmpty({ ...expect.reply }) }))) {
    add("is empty, so the case cannot fail. Add calls, never, reply or judge.", "expect");
  }
  const both = never.findIndex((name) => name && calls.includes(name));
  if (both >= 0) add("is in calls too, so the case cannot pass. Remove one.", "expect", "never", both);
  if (Number(passes) > Number(repeat)) add("is more than repeat. Lower it, or raise repeat.", "passes");
  try {
    new RegExp(reply?.matches ?? "");
  } catch {
    add("is not a JavaScript regular expression. Put \\ before each special character.", "expect", "reply", "matches");
  }
  return faults;
}

/** A misspelt name in `never` would always pass. */
function capabilityFault(name: string, { extraBuiltInTools }: RuleContext): string | undefined {
  const known = capabilityNames(extraBuiltInTools === "any" ? [name] : extraBuiltInTools);
  if (known.includes(name) || /^(mcp:[^/*]+\/(\*|[^*]+)|(custom|unknown):[\w-]+)$/.test(name)) return undefined;
  const [, server, tool = "*"] = /^mcp(?:__|:)([^/]+?)(?:__(.+))?$/.exec(name) ?? [];
  const meant = server ? `mcp:${server}/${tool}` : likelyCapability(name, known);
  const forms =
    "Give a built-in such as Bash, mcp:<server>/<tool>, mcp:<server>/*, custom:<name>, browser or delegate.";
  return `is not a capability. ${meant ? `Write it as ${meant}.` : forms}`;
}
