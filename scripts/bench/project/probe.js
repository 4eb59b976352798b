// Measures the provider and our command. The engine kills the provider, so it reports as it goes and not only on exit.
const { openSync, writeSync } = require("node:fs");

if (/dynamic-provider|pulumi-resource-|cli[\\/]main\.js$/.test(process.argv[1])) {
  // The kernel's peak starts at that of the parent, the engine. Until this process passes it, samples stand in.
  const inherited = process.resourceUsage().maxRSS;
  let peak = 0;
  // The line is overwritten in place, so that a kill cannot leave the file empty.
  const file = openSync(`${process.env.BENCH_PROBES}/${process.pid}`, "w");
  const report = () => {
    const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
    peak = Math.max(peak, maxRSS > inherited ? maxRSS : process.memoryUsage.rss() / 1024);
    writeSync(file, `${peak / 1024} ${(userCPUTime + systemCPUTime) / 1e6}`.padEnd(60), 0);
  };
  setInterval(report, 100).unref();
  process.on("exit", report);
}
