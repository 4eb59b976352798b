import type { CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import { definition, type fields } from "../../kinds/skill/definition";
import { REFERENCE, withAbsolutePath } from "./inputs";
import { QoderResource } from "./resource";
import type { Metadata, ResourceArgs, Shape } from "./resource";

export interface SkillArgs extends ResourceArgs {
  /**
   * A folder of up to 50 MB that holds `SKILL.md`. Only its content counts, not its place or its files' times.
   * Changing the content adds a version. Changing the `name` in `SKILL.md` replaces the skill.
   * What a `.skillignore` in it lists is left out, and so are `.env` and `.env.*`. A file that Git ignores, one with
   * a key or token, and a Git LFS pointer are refused until `.skillignore` leaves them out or brings them back.
   */
  path: Input<string>;
  /**
   * The title shown in the console. Changing it replaces the skill.
   *
   * @default the name in `SKILL.md`
   */
  displayTitle?: Input<string>;
  /** Up to 15 labels. Changing them replaces the skill. */
  metadata?: Metadata;
  /** A skill cannot be archived. Deleting it takes all its versions. */
  onDelete?: Input<"delete">;
  /**
   * Allows deleting the skill while an agent outside this stack uses it.
   * Apply it before the run that removes or replaces the resource.
   *
   * @default false
   */
  forceDestroy?: Input<boolean>;
}

const shape: Shape<typeof fields, SkillArgs, Skill> = {
  ...definition,
  computed: { contentHash: true, latestVersion: true },
  prepare: withAbsolutePath,
};

/**
 * Instructions and files that an agent can load, uploaded from a folder as one zip of up to 65,535 entries. `SKILL.md`
 * starts with front matter that has `name` and `description`. Only hashes reach the state, so a secret `path` is refused.
 *
 * | In the folder | Is |
 * | --- | --- |
 * | A file that starts with `#!`, a `.sh` or `.bash` file, or a script under `scripts/` or `bin/` | executable, and uploaded with LF and no BOM |
 * | `SKILL.md` | uploaded with LF and no BOM |
 * | Any other file | uploaded byte for byte. `skills/** -text` in `.gitattributes` keeps every checkout the same |
 * | What `.skillignore` lists, in Git's syntax | left out |
 * | A file that Git ignores, one with a key or token, or a Git LFS pointer | refused. List it in `.skillignore`, or upload it with a line such as `!/tests/fixture.pem` |
 * | `.env` and `.env.*` | left out, with a warning until `.skillignore` names them |
 * | `.git`, `.DS_Store`, `Thumbs.db`, `desktop.ini`, `__pycache__` | always left out |
 * | A link to a file that is uploaded | that file |
 * | Any other link, a name with `"`, `\` or a control character, or two names that differ only in Unicode form | refused |
 *
 * Qoder may not keep a zip's modes, so let `SKILL.md` call a script as `bash scripts/run.sh`. A version with other content
 * that someone else adds is drift. An agent cannot have two of the stack's skills with one `name`.
 *
 * @example
 * const review = new qoder.Skill("review", { path: "skills/review" });
 * new qoder.Agent("reviewer", { model: "ultimate", skills: [review] });
 */
export class Skill extends QoderResource {
  /** The title shown in the console. */
  declare readonly displayTitle: Output<string>;
  /** The declared metadata keys. For `Skill.get`, all of them. */
  declare readonly metadata: Output<Record<string, string>>;
  /** A hash of the latest version's files. For `Skill.get`, "". */
  declare readonly contentHash: Output<string>;
  /** The latest version that this stack has seen, as a string of digits. */
  declare readonly latestVersion: Output<string>;

  /** @internal Only `Skill.get` has this output, as it may read a vendor's skill. Otherwise it would be unknown in previews. */
  declare private readonly source?: Output<string>;

  constructor(name: string, args: SkillArgs, opts?: CustomResourceOptions) {
    super(opts?.id ? { ...shape, computed: { ...shape.computed, source: true } } : shape, name, args, opts);
  }

  /** Reads a skill that this stack does not own. Fails if it is missing. */
  static get(name: string, id: Input<string>, opts?: CustomResourceOptions): Skill {
    return new Skill(name, {} as SkillArgs, { ...opts, id });
  }

  /** @internal */
  override [REFERENCE](): unknown {
    return { type: this.source ?? "custom", skillId: super[REFERENCE](), version: this.latestVersion };
  }
}
