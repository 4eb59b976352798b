import { UserError } from "./errors";
import { isObject, ownValue } from "./json";
import { printable } from "./text";

// JavaScript programs have no compiler to check options, and a misspelt one must not be ignored. This check does not
// use zod, which would slow the start of every program.

export interface OptionType {
  /** Completes the sentence "<option> must be". */
  expected: string;
  accepts(value: unknown): boolean;
}

const isText = (value: unknown): boolean => typeof value === "string";

export const TEXT: OptionType = { expected: "a string", accepts: isText };
export const BOOLEAN: OptionType = { expected: "true or false", accepts: (value) => typeof value === "boolean" };
export const TEXT_LIST: OptionType = {
  expected: "a list of strings",
  accepts: (value) => Array.isArray(value) && value.every(isText),
};
export const TEXT_MAP: OptionType = {
  expected: "a map of strings",
  accepts: (value) => isObject(value) && !(value instanceof Promise) && Object.values(value).every(isText),
};

export const OBJECT: OptionType = { expected: "an object", accepts: isObject };
export const SIGNAL: OptionType = { expected: "an AbortSignal", accepts: (value) => value instanceof AbortSignal };
export const CALLBACK: OptionType = { expected: "a function", accepts: (value) => typeof value === "function" };
export const COUNT: OptionType = {
  expected: "a whole number above 0",
  accepts: (value) => Number.isInteger(value) && Number(value) > 0,
};
/** For a value that is checked later, such as one that may be an `Output`. */
export const ANY: OptionType = { expected: "any value", accepts: () => true };

export const orNull = (type: OptionType): OptionType => ({ ...type, accepts: (it) => it === null || type.accepts(it) });

export function oneOf(...choices: string[]): OptionType {
  return { expected: `one of: ${choices.join(", ")}`, accepts: (value) => choices.some((choice) => choice === value) };
}

/** Gives a message for each unknown option and each wrong type. `typeHint` is a sentence to add after a wrong type. */
export function optionErrors(options: unknown, types: Record<string, OptionType>, typeHint = ""): string[] {
  const known = Object.keys(types).join(", ");
  if (!isObject(options)) return [`The options must be an object. Give one with any of ${known}.`];
  return Object.entries(options).flatMap(([key, value]) => {
    const type = ownValue(types, key) as OptionType | undefined;
    if (!type) return [`${key} is not an option. ${known ? `Use one of ${known}` : "There are none"}.`];
    return value === undefined || type.accepts(value) ? [] : [`${key} must be ${type.expected}. ${typeHint}`.trim()];
  });
}

/** Throws if `optionErrors` finds any. `caller` is the name of the public function or resource, and starts the message. */
export function checkOptions(caller: string, options: unknown, types: Record<string, OptionType>, typeHint = ""): void {
  const errors = optionErrors(options, types, typeHint);
  if (errors.length > 0) throw new UserError(printable(`${caller}: ${errors.join(" ")}`));
}
