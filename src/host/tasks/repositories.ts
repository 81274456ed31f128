// The repositories in which this host has tasks. They are remembered, so that work can land after its agent has gone.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import type { StoredValue } from '../core/records.ts';

/** What it takes to find a repository as its agent did. */
const placeSchema = z.object({ name: z.string(), cwd: z.string(), path: z.array(z.string()), commonDir: z.string() });
export type RepositoryPlace = z.infer<typeof placeSchema>;

export const placesSchema = z.array(placeSchema);

export class KnownRepositories {
  readonly #stored: StoredValue<RepositoryPlace[]>;
  #places: RepositoryPlace[];

  constructor(stored: StoredValue<RepositoryPlace[]>) {
    this.#stored = stored;
    this.#places = stored.read() ?? [];
  }

  /** One that is missing may be on a disk that comes back. */
  list(): RepositoryPlace[] {
    return this.#places.filter(({ cwd, commonDir }) => existsSync(commonDir) && existsSync(cwd));
  }

  get hasMissing(): boolean {
    return this.list().length < this.#places.length;
  }

  add(place: RepositoryPlace): void {
    if (this.#places.some(({ commonDir, cwd }) => commonDir === place.commonDir && existsSync(cwd))) return;
    this.#places = [...this.#places.filter(({ commonDir }) => commonDir !== place.commonDir), place];
    this.#stored.write(this.#places);
  }
}
