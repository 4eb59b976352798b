import { equalTo, objectKeys, readOnly, withReplyKeys } from "../reply-keys";
import { argumentsOf, filled } from "../schema";
import type { fields } from "./definition";

const args = argumentsOf<typeof fields>({
  path: filled,
  displayTitle: filled,
});

export const schema = withReplyKeys(args, {
  ...objectKeys("skill"),
  latestVersion: readOnly,
  source: equalTo("custom"),
});
