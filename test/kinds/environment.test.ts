import { describe, expect, it } from "vitest";
import { UNKNOWN } from "../../provider/core/json";
import { startSubject } from "./support";

const cloudWith = (config: object) => ({ config: { type: "cloud", ...config } });
const limited = (limits = {}) => ({ type: "limited", ...limits });
const onlyHosts = (...allowedHosts: string[]) => ({ type: "allowed_hosts", allowedHosts });
const unrestricted = { type: "unrestricted" };
const SAFE_SERVICES = "the public services that Qoder deems safe";

describe("an environment", () => {
  it.for([
    [undefined, unrestricted, "gains unrestricted network access"],
    [limited({ allowedHosts: ["a"] }), limited({ allowedHosts: ["b", "a"] }), "gains network access to b"],
    [
      limited(),
      limited({ allowMcpServers: true, allowPackageManagers: true }),
      "gains network access to MCP servers, package registries",
    ],
    [limited(), limited({ allowedHosts: [UNKNOWN] }), "config is not known until the apply, and may grant anything"],
    [limited(), undefined, "gains network access to whatever Qoder's default allows"],
    [limited({ allowedHosts: ["a"] }), limited(), "loses network access to a"],
    [unrestricted, limited({ allowedHosts: ["a"] }), "loses unrestricted network access"],
    [unrestricted, onlyHosts("a"), "loses unrestricted network access"],
    [limited({ allowedHosts: ["a"] }), onlyHosts("a"), `loses network access to ${SAFE_SERVICES}`],
    [onlyHosts("a"), limited({ allowedHosts: ["a"] }), `gains network access to ${SAFE_SERVICES}`],
    [onlyHosts("a"), onlyHosts("a", "b"), "gains network access to b"],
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
    expect(subject.lines).toEqual(["it: gains network access to [secret]"]);
  });

  it.for(["merge", "replace"])("carries over what it does not declare (%s)", async (dialect) => {
    const { cloud, subject } = await startSubject("Environment", { dialect });
    await subject.up({});
    const theirs = { networking: unrestricted, startup_script: "serve", storage: { buckets: [{ name: "data" }] } };
    cloud.edit(subject.id, cloudWith(theirs));
    expect(await subject.refresh()).toBe(false);

    await subject.up(cloudWith({ setupScript: "make" }));
    expect(cloud.get(subject.id).config).toMatchObject({ ...theirs, setup_script: "make" });
  });

  it.for(["merge", "replace"])("leaves a bucket its credential, which replies mask (%s)", async (dialect) => {
    const { cloud, subject } = await startSubject("Environment", { dialect });
    await subject.up({});
    const storage = { buckets: [{ name: "data", credential: { access_key_id: "test1234" } }] };
    cloud.edit(subject.id, cloudWith({ storage }));

    await subject.up(cloudWith({ setupScript: "make" }));
    expect(cloud.writes.at(-1)!.body.config.storage).toEqual({ buckets: [{ name: "data" }] });
    expect(cloud.reveal(subject.id).config).toMatchObject({ storage, setup_script: "make" });
  });

  it("reaches only its list with the type allowed_hosts, and has no drift", async () => {
    const { cloud, subject } = await startSubject("Environment");
    await subject.up(cloudWith({ networking: onlyHosts("a.example") }));
    expect(["a.example", "github.com"].map((host) => cloud.reachesHost(subject.id, host))).toEqual([true, false]);
    expect(await subject.refresh()).toBe(false);
  });

  it("fails if the service turns the type allowed_hosts into limited, which reaches more", async () => {
    const { cloud, subject } = await startSubject("Environment");
    await subject.up(cloudWith({ networking: limited({ allowedHosts: ["a"] }) }));
    cloud.fault({ method: "POST", body: cloud.get(subject.id) });
    await expect(subject.up(cloudWith({ networking: onlyHosts("a") }))).rejects.toThrow("config.networking");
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

  it("manages its startup script only while the program declares it", async () => {
    const { cloud, subject } = await startSubject("Environment");
    await subject.up(cloudWith({ startupScript: "serve" }));
    cloud.edit(subject.id, cloudWith({ startup_script: "theirs" }));
    expect(await subject.refresh()).toBe(true);

    await subject.up(cloudWith({ startupScript: "serve" }));
    expect(cloud.get(subject.id).config.startup_script).toBe("serve");
    await subject.up({});
    expect(cloud.get(subject.id).config.startup_script).toBeUndefined();
  });

  it("sends back keys that are newer than this package, but for those that the service refuses", async () => {
    const { cloud, subject } = await startSubject("Environment");
    await subject.up({});
    const { config, ...live } = cloud.get(subject.id);
    const packages = { ...config.packages, brew: ["jq"] };
    const networking = { ...config.networking, allow_dns: false };
    cloud.fault({ method: "GET", body: { ...live, config: { ...config, packages, networking, image: { tag: "1" } } } });

    await subject.up(cloudWith({ setupScript: "make" }));

    const sent = cloud.writes.slice(1).map(({ body }) => body.config);
    const ours = { type: "cloud", setup_script: "make", networking: limited() };
    const carried = { packages: { brew: ["jq"] }, networking: limited({ allow_dns: false }), image: { tag: "1" } };
    expect([sent.length, sent[0], sent.at(-1)]).toEqual([4, { ...ours, ...carried }, ours]);
  });

  it("fails, and records no network limit, if the reply lacks it", async () => {
    const { cloud, subject } = await startSubject("Environment");
    await subject.up({});
    cloud.fault({ method: "POST", body: { ...cloud.get(subject.id), config: { type: "cloud" } } });
    const limiting = subject.up(cloudWith({ networking: limited({ allowedHosts: ["a"] }) }));
    await expect(limiting).rejects.toThrow("config.networking");
    expect(subject.outputs.config).toEqual({ type: "cloud" });
  });

  it.for([
    [{ setupScript: "./setup.sh\n" }, "config.setupScript is only the path of a file"],
    [{ startupScript: "scripts/start.sh" }, "config.startupScript is only the path of a file"],
    [{ packages: { pip: ["ruff==1", "Ruff==2"] } }, "config.packages.pip pins ruff to two versions"],
    [{ packages: { npm: ["@a/b@1.0.0", "@a/b@2.0.0"] } }, "config.packages.npm pins @a/b to two versions"],
    [{ setupScript: "/opt/setup.sh", startupScript: "./serve index.html" }, undefined],
    [{ setupScript: "bash setup.sh", packages: { pip: ["ruff>=1", "ruff<2"], npm: ["@a/b", "@a/c"] } }, undefined],
  ] as const)("warns of what cannot work in a session (%#)", async ([config, warning]) => {
    const { subject } = await startSubject("Environment");
    await subject.preview(cloudWith(config));
    expect(subject.lines).toEqual(warning ? [expect.stringContaining(warning)] : []);
  });
});
