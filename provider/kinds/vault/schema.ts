import { objectKeys, unset, withReplyKeys } from "../reply-keys";
import { argumentsOf, filledText } from "../schema";
import type { fields } from "./definition";

const args = argumentsOf<typeof fields>({
  displayName: filledText(255).describe("The name in the console. The default is the file's stem."),
});

export const schema = withReplyKeys(args, { ...objectKeys("vault"), credentials: unset });
