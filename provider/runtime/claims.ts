import { UserError } from "../model/errors";

/** Which resource of the program stands for which object. A marker cannot say: it may be absent, or fixed. */
export class Claims {
  private readonly owners = new Map<string, string>();
  private readonly ids = new Map<string, string>();

  isFree(id: string, owner: string): boolean {
    return (this.owners.get(id) ?? owner) === owner;
  }

  /** Whether a resource goes on standing for the object after this run, so that no delete may touch it. */
  isHeld(id: string): boolean {
    return this.owners.has(id);
  }

  hold(id: string, owner: string): void {
    if (!this.isFree(id, owner)) {
      throw new UserError(
        `Another resource of this program manages ${id} too. Keep one of the two: removing the other leaves it in place.`,
      );
    }
    this.owners.set(id, owner);
    this.ids.set(owner, id);
  }

  /** For a resource that is being replaced. */
  release(owner: string): void {
    this.owners.delete(this.ids.get(owner) ?? "");
    this.ids.delete(owner);
  }
}
