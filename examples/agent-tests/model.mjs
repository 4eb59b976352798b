/**
 * Takes the place of a model in the emulator. It obeys the number of days in the prompt, so it can show that a test
 * catches a changed prompt. It says nothing of how a real model behaves.
 * @param {{ system: string }} agent
 * @param {string} message
 */
export function model({ system }, message) {
  const [limit = 0, age = 0] = [system, message].map((text) => Number(/(\d+) days/.exec(text)?.[1] ?? 0));
  return { reply: age > limit ? `Sorry, refunds end after ${limit} days.` : "Your refund is approved." };
}
