import { equalTo, objectKeys, readOnly, withReplyKeys } from "../reply-keys";
import { argumentsOf, filled } from "../schema";
import type { fields } from "./definition";

const args = argumentsOf<typeof fields>({
  path: filled.describe("The skill's folder, relative to this file. The default is the folder with this file's stem."),
  displayTitle: filled.describe("The title in the console. The default is the name in SKILL.md."),
});

export const schema = withReplyKeys(args, {
  ...objectKeys("skill"),
  latestVersion: readOnly,
  source: equalTo("custom"),
});
