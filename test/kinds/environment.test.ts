import { describe, expect, it } from "vitest";
import { UNKNOWN } from "../../provider/model/json";
import { startSubject } from "./support";

const cloudWith = (config: object) => ({ config: { type: "cloud", ...config } });
const limited = (limits = {}) => ({ type: "limited", ...limits });
const unrestricted = { type: "unrestricted" };

describe("an environment", () => {
  it.for([
    [undefined, unrestricted, "gains unrestricted network access"],
    [limited({ allowedHosts: ["a"] }), limited({ allowedHosts: ["b", "a"] }), "gains network access to b"],
    [
      limited(),
      limited({ allowMcpServers: true, allowPackageManagers: true }),
      "gains network access to MCP servers, package registries",
    ],
    [limited(), limited({ allowedHosts: [UNKNOWN] }), "gains network access that is not known until the apply"],
    [limited(), undefined, "changes its network limits to Qoder's default"],
    [limited({ allowedHosts: ["a"] }), limited(), "changes config.networking"],
    [unrestricted, limited({ allowedHosts: ["a"] }), "changes config.networking"],
  ])("says how its network changes (%#)", async ([from, to, told]) => {
    const { subject } = await startSubject("Environment");
    await subject.up(cloudWith({ networking: from }));
    await subject.preview(cloudWith({ networking: to }));
    expect(subject.lines).toEqual([`it: ${told}`]);
  });

  it("names no host of a secret config", async () => {
    const { subject } = await startSubject("Environment");
    await subject.preview(cloudWith({ networking: limited({ allowedHosts: ["canary"] }) }), {
      secret: { config: true },
    });
    expect(subject.lines).toEqual(["it: gains network access to more hosts"]);
  });

  it.for(["merge", "replace"])("carries over what it does not declare (%s)", async (dialect) => {
    const { cloud, subject } = await startSubject("Environment", { dialect });
    await subject.up({});
    const theirs = { networking: unrestricted, storage: { buckets: [{ name: "data" }] } };
    cloud.edit(subject.id, cloudWith(theirs));
    expect(await subject.refresh()).toBe(false);

    await subject.up(cloudWith({ setupScript: "make" }));
    expect(cloud.get(subject.id).config).toMatchObject({ ...theirs, setup_script: "make" });
  });

  it("settles once its networking is left to the service again", async () => {
    const { cloud, subject } = await startSubject("Environment");
    await subject.up(cloudWith({ networking: unrestricted }));
    await subject.up({});
    expect(cloud.get(subject.id).config.networking.type).toBe("limited");
    expect(await subject.preview(cloudWith({ packages: { pip: [] } }))).toMatchObject({ changed: false });
  });

  it("is archived when a session keeps it from being deleted", async () => {
    const { cloud, subject } = await startSubject("Environment");
    await subject.up({ onDelete: "delete" });
    cloud.fault({ method: "DELETE", status: 409 });
    await subject.destroy();
    expect(cloud.list("environments", { includeArchived: true })).toMatchObject([{ archived_at: expect.any(String) }]);
  });
});
