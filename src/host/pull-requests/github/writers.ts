// Who may write to a repository. Anyone can comment on a public one, so asking about them must not be unlimited.
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { DAY, MINUTE, SECOND } from '../../../protocol/time.ts';
import type { Clock } from '../../core/clock.ts';
import type { RepositoryApi } from './api.ts';
import { ignoreStatus } from './problems.ts';
import { fullName } from './sites.ts';

export interface Author {
  login: string;
  /** GitHub's `author_association`. Only a hint: a member may have no access, and a private member shows as `NONE`. */
  association: string;
}

const INSIDERS = ['OWNER', 'MEMBER', 'COLLABORATOR'];
/** GitHub has two names for write access, and reports a custom role as the one that it is based on. */
const MAY_WRITE = ['admin', 'maintain', 'write', 'push'];
const permissionSchema = z.object({ permission: z.string() });

/** At most 300 of the 5,000 requests of an hour go to strangers, after the first few. */
const STRANGER_INTERVAL_MS = 12 * SECOND;
const STRANGERS_AT_ONCE = 20;

export class Writers {
  readonly #clock: Clock;
  readonly #answers = new LRUCache<string, { mayWrite: boolean; at: number }>({ max: 20_000 });
  /** Each look-up of a stranger moves this on by one interval. */
  #spentUntil = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** False also for a stranger whose look-up has to wait for a later poll. Rejects if GitHub does not say. */
  async has(api: RepositoryApi, { login, association }: Author): Promise<boolean> {
    const key = `${fullName(api.repository)} ${login} ${association}`;
    const last = this.#answers.get(key);
    const isStranger = !INSIDERS.includes(association);
    // A yes is never reused, because access can be taken away. With its ETag, asking again is free.
    if (!last?.mayWrite) {
      if (last && this.#clock.now() - last.at < (isStranger ? DAY : 5 * MINUTE)) return false;
      if (isStranger && !this.#spendLookUp()) return false;
    }

    const path = `/collaborators/${encodeURIComponent(login)}/permission`;
    const answer = await api
      .get({ path, action: 'see who may write to', mayBeMissing: true }, permissionSchema)
      .catch(ignoreStatus(404));
    const mayWrite = answer !== undefined && MAY_WRITE.includes(answer.permission);
    this.#answers.set(key, { mayWrite, at: this.#clock.now() });
    return mayWrite;
  }

  #spendLookUp(): boolean {
    const now = this.#clock.now();
    const spentUntil = Math.max(this.#spentUntil, now) + STRANGER_INTERVAL_MS;
    if (spentUntil - now > STRANGERS_AT_ONCE * STRANGER_INTERVAL_MS) return false;
    this.#spentUntil = spentUntil;
    return true;
  }
}
