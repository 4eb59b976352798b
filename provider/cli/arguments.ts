import { InvalidArgumentError, Option } from "commander";

/** A parser for an option that takes a whole number. */
export const wholeNumber =
  (min: number, max = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`It must be a whole number ${range}.`);
  };

/** A parser for an option that takes a number above 0, such as 2.5. */
export function positiveNumber(text: string): number {
  if (/^\d{1,9}(\.\d+)?$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("It must be a number above 0.");
}

/** The option `--format`, which takes `text`, the default, or one of `others`. */
export const formatOption = (...others: string[]): Option =>
  new Option("--format <format>", "the report's format").choices(["text", ...others]).default("text");
