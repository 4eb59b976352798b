import { z } from "zod";
import { UserError } from "../../core/errors";
import { asObject, asText } from "../../core/json";
import { formatPath, printable } from "../../core/text";
import { RELEASE } from "../plan/plan";

const levels = z.record(z.string(), z.string());
const texts = z.array(z.string());
const leaves = z.array(z.object({ path: texts }));

const SavedSource = z.object({
  subject: z.string(),
  role: z.string(),
  path: texts,
  before: levels,
  after: levels,
  gains: z.array(z.object({ code: z.string(), target: z.string(), value: z.string(), field: z.string() })),
});

/** The part of a plan that the gates read. */
const SavedPlan = z.object({
  stack: z.string(),
  target: texts.optional(),
  replace: texts.optional(),
  changes: z.array(
    z.object({
      urn: z.string(),
      type: z.string(),
      action: z.enum(["create", "adopt", "update", "replace", "delete"]),
      leaves,
      unknown: texts,
    }),
  ),
  outputs: leaves,
  access: z.object({ format: z.literal(1), sources: z.array(SavedSource) }),
});

/** A saved plan comes from a file, so its shape is checked before the gates read it. */
export function checkSavedPlan(plan: unknown, stack: string): void {
  const refuse = (problem: string): UserError =>
    new UserError(
      printable(
        `The saved plan ${problem}. Plan again with \`pulumi-qoder plan --save-plan\`, and have that plan reviewed.`,
      ),
    );
  const { report, release } = asObject(plan);
  if (report !== "plan") throw refuse("is not a plan of pulumi-qoder");
  if (release !== RELEASE)
    throw refuse(
      `was made by ${release ? `release ${asText(release)}` : "an earlier release"}, and this is ${RELEASE}`,
    );
  const { data, error } = SavedPlan.safeParse(plan);
  if (error) throw refuse(`is damaged at ${formatPath(error.issues[0]?.path ?? [])}`);
  if (data.stack !== stack) throw refuse(`is for the stack ${data.stack}, not ${stack}`);
}
