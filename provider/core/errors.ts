/** An error that the user can act on. Its message is the whole report, so it carries no stack trace. */
export class UserError extends Error {
  constructor(message: string) {
    super(message);
    // On Node 20 the Pulumi SDK spends most of a minute formatting the stack of an error thrown in a program.
    this.stack = message;
  }

  /** The SDK knows its `RunError` by this key, and prints only the message of one that a program throws. */
  get __pulumiRunError(): boolean {
    return true;
  }
}

/** For `catch`: gives a `UserError` back as a value, and throws anything else, since that is a bug. */
export function asUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  throw error;
}

/** For `catch`: gives `fallback` in place of a `UserError`. */
export function ifUserError<T>(fallback: T): (error: unknown) => T {
  return (error) => asUserError(error) && fallback;
}

/** Returns the message of whatever was thrown. */
export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Node refuses to read a file's blob once that file has changed on disk. It gives the same error for a lack of permission. */
export const isUnreadableBlob = (error: unknown): boolean => (error as Error).name === "NotReadableError";
