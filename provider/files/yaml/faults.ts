import { UserError } from "../../core/errors";
import { printable } from "../../core/text";

/** One error in a file. `message` gives the remedy, and never contains a value. */
export interface FileFault {
  file: string;
  line?: number;
  /** The stack whose reading of the file has the fault, if that differs from the others'. */
  stack?: string;
  message: string;
  /** `catalog --update` is the remedy, so that command goes on despite the fault. */
  needsLocking?: boolean;
}

const MAX_SHOWN = 100;

/** Formats a fault as one line that editors and CI annotations can read. */
export const formatFault = ({ file, line, stack, message }: FileFault): string =>
  printable(`${file}${line ? `:${line}` : ""}: ${stack ? `in the stack ${stack}, ` : ""}${message}`);

/** Keeps one of each fault. One that the shared file has is not repeated for the stacks that patch the file. */
export function withoutRepeats(faults: FileFault[]): FileFault[] {
  const byText = new Map(faults.map((fault) => [formatFault(fault), fault]));
  return [...byText.values()].filter((it) => !it.stack || !byText.has(formatFault({ ...it, stack: undefined })));
}

/** The message has a line for each fault. */
export class FileError extends UserError {
  constructor(readonly faults: readonly FileFault[]) {
    const rest = faults.length > MAX_SHOWN ? [`and ${faults.length - MAX_SHOWN} more faults.`] : [];
    super([...faults.slice(0, MAX_SHOWN).map(formatFault), ...rest].join("\n"));
  }
}

export function fail(file: string, message: string, line?: number): never {
  throw new FileError([{ file, line, message }]);
}

export function throwIfAny(faults: readonly FileFault[]): void {
  if (faults.length > 0) throw new FileError(faults);
}

/** Runs `read`. If it throws a `FileError`, its faults are added to `faults`. */
export function collectFaults<T>(faults: FileFault[], read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    for (const fault of error.faults) faults.push(fault);
    return undefined;
  }
}

/** Runs a file system call, and turns its failure into a `FileError`. */
export function withFileErrors<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    const cause = code === "ENOENT" ? "does not exist" : `cannot be read (${code})`;
    return fail(file, `It ${cause}. Check the path, which is relative to ${process.cwd()}.`);
  }
}
