import { delimiter } from "node:path";
import { ensureEngine } from "../../scripts/engine.mjs";

/** The Automation API finds the CLI on the PATH of the process that calls it. Test workers inherit this one's. */
export default async function putEngineOnPath() {
  process.env.PATH = `${await ensureEngine()}${delimiter}${process.env.PATH}`;
}
