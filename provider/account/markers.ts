import type { Page } from "../api/client";
import { memo } from "../core/memo";
import { readMarker } from "../kinds/observe";

type IdsByMarker = Map<string, Set<string>>;

/** Finds objects by their ownership marker. */
export class MarkerIndex {
  private readonly firstListings = new Map<string, Promise<IdsByMarker>>();

  constructor(private readonly pages: (collection: string) => AsyncIterable<Page>) {}

  /** Gives the ids that had this marker when the collection was first listed. All creates share that one listing. */
  async existing(collection: string, marker: string): Promise<string[]> {
    return [...((await memo(this.firstListings, collection, () => this.list(collection))).get(marker) ?? [])];
  }

  /** Gives the ids with this marker that have appeared since. A new object may be on any page, so it reads them all. */
  async added(collection: string, marker: string): Promise<string[]> {
    const existing = await this.existing(collection, marker);
    return [...((await this.list(collection)).get(marker) ?? [])].filter((id) => !existing.includes(id));
  }

  private async list(collection: string): Promise<IdsByMarker> {
    const found: IdsByMarker = new Map();
    for await (const { items } of this.pages(collection)) {
      for (const item of items) {
        const marker = readMarker(item);
        if (marker && item.id) memo(found, marker, () => new Set()).add(item.id);
      }
    }
    return found;
  }
}
