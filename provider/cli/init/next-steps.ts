import { printable, shellWord } from "../../core/text";
import type { StackName } from "./names";

const EMULATOR_PORT = 8787;

const printableWord = (text: string): string => printable(shellWord(text));

/**
 * The commands that deploy a new repository. Each is on a line of its own, indented by two spaces. After an import,
 * `imported` has the names of the variables that it wrote.
 */
export function nextSteps(command: string, stacks: readonly StackName[], imported?: readonly string[]): string {
  const trial = ["emulator", "emulator-trial"].find((it) => !stacks.some(({ name }) => name === it)) ?? "emulator-2";
  const address = `http://127.0.0.1:${EMULATOR_PORT}/api/v1/cloud`;
  const deploy = (each: StackName): string[] => {
    const { stack, name } = each;
    const adopts = imported && each === stacks.at(-1);
    return [
      adopts
        ? `To take the account over as ${name}, which writes nothing to it, use the import's credential and run:`
        : `To deploy ${name}, set QODER_ACCESS_TOKEN to the token of its account and run:`,
      `  pulumi stack init ${stack}`,
      ...(adopts ? [] : (imported ?? [])).map((key) => `  pulumi config set --secret ${printableWord(key)}`),
      `  ${command} apply`,
      "",
    ];
  };
  return [
    "Pulumi needs a place for its state: `pulumi login`, or `pulumi login --local` for this machine.",
    "",
    ...stacks.flatMap(deploy),
    "To try it with no account, leave the emulator running in another terminal:",
    `  ${command} emulator --port ${EMULATOR_PORT}`,
    imported
      ? "and give it a stack, which needs the secrets and files that the import left out:"
      : "and give it a stack:",
    `  pulumi stack init ${trial} --no-select`,
    `  pulumi config set-all --stack ${trial} --plaintext qoder:baseUrl=${address} --secret qoder:token=pt-emulator`,
    `  ${command} apply --stack ${trial}`,
    "",
    "README.md says how to set up the workflows.",
  ].join("\n");
}
