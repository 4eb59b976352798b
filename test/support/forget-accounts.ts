import { isUserSetting } from "../../scripts/sandbox.mjs";

// No test may reach a developer's own account or stacks through a variable of their shell.
for (const name of Object.keys(process.env).filter(isUserSetting)) delete process.env[name];
