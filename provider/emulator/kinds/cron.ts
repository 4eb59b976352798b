import { z } from "zod";
import { invalid } from "../store/errors";
import { timestamp } from "../store/ids";
import { nonEmpty } from "../store/validation";

const dayMs = 86_400_000;
const badExpression = (): Error => invalid("Field 'schedule.expression' must be a cron expression of five fields.");

/** Lists the values that one field selects, in ascending order. `names` stand for the numbers from `min` up. */
function expand(field: string, min: number, max: number, names = ""): number[] {
  const toNumber = (word: string): number => {
    const index = names.split(" ").indexOf(word);
    return index >= 0 ? min + index : /^\d+$/.test(word) ? Number(word) : NaN;
  };
  const selected = new Set<number>();
  for (const part of field.split(",")) {
    const match = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(part);
    if (!match) throw badExpression();
    const [, from, to, step] = match;
    const first = from ? toNumber(from) : min;
    const last = to ? toNumber(to) : from && !step ? first : max;
    const stride = Number(step ?? 1);
    if (!(min <= first && first <= last && last <= max && stride > 0)) throw badExpression();
    for (let value = first; value <= last; value += stride) selected.add(value);
  }
  return [...selected].sort((a, b) => a - b);
}

/** Reads a POSIX expression with steps and names. Lists may overlap; `H`, `L`, `W`, `#` and `?` are refused. */
function parseExpression(expression: string): { minutesOfDay: number[]; runsOn: (date: Date) => boolean } {
  const fields = expression.trim().toLowerCase().split(/\s+/);
  if (fields.length !== 5) throw badExpression();
  const [minute, hour, day, month, weekday] = fields as [string, string, string, string, string];
  const minutes = expand(minute, 0, 59);
  const days = expand(day, 1, 31);
  const months = expand(month, 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec");
  const weekdays = expand(weekday.replace(/(?<!sun|\b0)-sun/g, "-7"), 0, 7, "sun mon tue wed thu fri sat");
  return {
    minutesOfDay: expand(hour, 0, 23).flatMap((hours) => minutes.map((rest) => hours * 60 + rest)),
    runsOn(date) {
      const byDay = days.includes(date.getUTCDate());
      const byWeekday = weekdays.some((value) => value % 7 === date.getUTCDay());
      // When both day fields are restricted, POSIX runs on a day that matches either.
      const matches = day.startsWith("*") || weekday.startsWith("*") ? byDay && byWeekday : byDay || byWeekday;
      return matches && months.includes(date.getUTCMonth() + 1);
    },
  };
}

/** Intl also accepts offsets and abbreviations such as `PST`, which are not in the IANA database. */
const notIana = /^[^A-Z]|^(?!UTC|UCT|GMT|[CEMW]ET|[EMH]ST|PRC|RO[CK])[A-Za-z]{3}$/;
const zoneFormats = new Map<string, Intl.DateTimeFormat>();

/** Converts an instant to the zone's wall-clock time, given as epoch milliseconds as if that time were UTC. */
function localTime(timeZone: string, instant: number): number {
  // A format is slow to build. The Swedish one reads like ISO 8601.
  const format =
    zoneFormats.get(timeZone) ?? new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "medium" });
  zoneFormats.set(timeZone, format);
  return Date.parse(`${format.format(instant).replace(" ", "T")}Z`);
}

/** Lists the next five runs. A local time that daylight saving skips has no run. */
export function upcomingRuns({ expression, timezone }: { expression: string; timezone: string }): string[] {
  const { minutesOfDay, runsOn } = parseExpression(expression);
  const now = localTime(timezone, Date.now());
  const runs: string[] = [];
  // Five leap days can take 24 years.
  for (let day = now - (now % dayMs); day < now + 25 * 366 * dayMs; day += dayMs) {
    if (!runsOn(new Date(day))) continue;
    for (const local of minutesOfDay.map((minutes) => day + minutes * 60_000).filter((time) => time > now)) {
      const candidates = [local - dayMs, local + dayMs].map((near) => local - (localTime(timezone, near) - near));
      const instant = candidates.find((candidate) => localTime(timezone, candidate) === local);
      if (instant !== undefined && runs.push(timestamp(instant * 1000)) === 5) return runs;
    }
  }
  return runs;
}

function isIanaZone(name: string): boolean {
  try {
    localTime(name, 0);
    return !notIana.test(name);
  } catch {
    return false;
  }
}

export const schedule = z
  .strictObject({
    type: z.literal("cron"),
    expression: nonEmpty(),
    timezone: z.string().refine(isIanaZone, "must be an IANA time zone"),
  })
  .transform((sent) => {
    if (upcomingRuns(sent).length === 0) throw badExpression();
    return sent;
  });
export type Schedule = z.infer<typeof schedule>;
