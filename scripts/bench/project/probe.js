// Loaded into every Node process of a run. The engine kills the provider, so it reports as it goes and not on exit.
const { writeFileSync } = require("node:fs");

if (/dynamic-provider|pulumi-resource-/.test(process.argv[1])) {
  const report = () => {
    const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
    writeFileSync(
      `${process.env.BENCH_PROBES}/${process.pid}`,
      `${maxRSS / 1024} ${(userCPUTime + systemCPUTime) / 1e6}`,
    );
  };
  setInterval(report, 100).unref();
  process.on("exit", report);
}
