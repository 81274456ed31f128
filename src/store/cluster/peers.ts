// What the nodes on one PostgreSQL share besides the workspace's data. None of it needs a backup.
import { type Kysely, sql } from 'kysely';
import { randomHex } from '../../protocol/keys.ts';
import { DAY } from '../../protocol/time.ts';
import { coalesced } from '../coalesced.ts';
import type { Engine, Outage } from '../engine.ts';
import { rawStatement, type Statement } from '../statements.ts';
import { Listener } from './listener.ts';
import { PayloadAssembler, toPieces } from './payloads.ts';
import type { Pools } from './pools.ts';
import { kyselyOn } from './prepared-statements.ts';

interface Tables {
  cluster_node: { id: string; seen_at: number };
  cluster_break: Outage;
  cluster_signature: { id: string; kept_until: number };
}

export interface ClusterStatus {
  now: number;
  /** When each other node was last able to write. */
  others: Array<{ id: string; seenAt: number }>;
  breaks: Outage[];
}

export interface PeerListener {
  /** Another node has committed. */
  log(): void;
  /** JSON that another node passed to `broadcast`. */
  messages(sender: string, messages: unknown[]): void;
}

const [LOG, EPHEMERAL] = ['wilco_log', 'wilco_ephemeral'];

export class Peers {
  /** Identifies this run of this node. */
  readonly id = randomHex(8);
  listener: PeerListener | undefined;
  readonly #db: Kysely<Tables>;
  readonly #engine: Pick<Engine, 'reader' | 'clock'>;
  readonly #onError: (error: Error) => void;
  readonly #listener: Listener;
  readonly #assembler = new PayloadAssembler();
  readonly #outbox: unknown[] = [];
  readonly #flush = coalesced(() => this.#send());
  #hasCommitted = false;
  #isClosed = false;

  constructor(pools: Pools, engine: Pick<Engine, 'reader' | 'clock'>, onError: (error: Error) => void) {
    this.#db = kyselyOn(pools.open('cluster', 2));
    this.#engine = engine;
    this.#onError = onError;
    this.#listener = new Listener(pools, {
      channels: [LOG, EPHEMERAL],
      onNotice: (channel, payload) => this.#receive(channel, payload),
      onError: (error) => {
        this.#assembler.drop();
        onError(error);
      },
    });
  }

  listen(): Promise<void> {
    return this.#listener.start();
  }

  /** Notifies the other nodes that the log has a new commit. */
  announceCommit(): void {
    this.#hasCommitted = true;
    void this.#flush();
  }

  /** Sends JSON of any size to the other nodes, in order. A node that is not listening at that moment misses it. */
  broadcast(message: unknown): void {
    this.#outbox.push(message);
    void this.#flush();
  }

  /**
   * Proves that this node can write, by taking the writer's lock, and records an outage if no node has done so for
   * longer than `gap`. It is a single statement, so a node that freezes during it blocks nobody.
   */
  async heartbeat(gap: number, keepOutagesFor: number): Promise<ClusterStatus> {
    const { rows } = await sql<ClusterStatus>`
      with moment as (select ${this.#engine.clock} as now from (select from log_head for update) as locked),
      last as (select coalesce(max(seen_at), 0) as at from cluster_node),
      seen as (
        insert into cluster_node select ${this.id}, now from moment
        on conflict (id) do update set seen_at = excluded.seen_at),
      broke as (
        insert into cluster_break select at, now from last, moment where now - at > ${Math.ceil(gap)}
        on conflict (began) do update set ended = excluded.ended returning *),
      breaks as (
        select began, max(ended) as ended from (table cluster_break union all table broke) as known, moment
        where ended > now - ${keepOutagesFor} group by began)
      select now,
        (select coalesce(json_agg(breaks), '[]') from breaks) as breaks,
        (select coalesce(json_agg(json_build_object('id', id, 'seenAt', seen_at)), '[]')
          from cluster_node where id <> ${this.id}) as others
      from moment`.execute(this.#db);
    return rows[0] as ClusterStatus;
  }

  /**
   * Records a signature, and returns whether this is its first use on any node. The record survives a database crash.
   */
  async recordSignature(id: string, ttlMs: number): Promise<boolean> {
    const { reader, clock } = this.#engine;
    const { rows } = await sql`
      insert into cluster_signature values (${id}, ${clock} + ${ttlMs}) on conflict do nothing returning id`.execute(
      reader,
    );
    return rows.length > 0;
  }

  async cleanUp(now: number): Promise<void> {
    const longAgo = now - DAY;
    await this.#db.deleteFrom('cluster_signature').where('kept_until', '<', now).execute();
    await this.#db.deleteFrom('cluster_node').where('seen_at', '<', longAgo).execute();
    await this.#db.deleteFrom('cluster_break').where('ended', '<', longAgo).execute();
  }

  /** For the transaction that finds the clock set back. Later times would hide dead nodes and hosts until they came. */
  dropTimesAfter(now: number): Statement[] {
    return [
      rawStatement('update cluster_node set seen_at = $1 where seen_at > $1', now),
      rawStatement('delete from cluster_break where ended > $1', now),
    ];
  }

  /** Deregisters this node, so that the other nodes do not wait for it. */
  async leave(): Promise<void> {
    await this.#db.deleteFrom('cluster_node').where('id', '=', this.id).execute();
  }

  close(closeOthers: () => Promise<unknown>): Promise<void> {
    this.listener = undefined;
    return this.#listener.close(async () => {
      await this.#flush();
      this.#isClosed = true;
      await Promise.all([this.#db.destroy(), closeOthers()]);
    });
  }

  async #send(): Promise<void> {
    const messages = this.#outbox.splice(0);
    const pieces = messages.length > 0 ? toPieces(this.id, JSON.stringify(messages)) : [];
    const channels = [...(this.#hasCommitted ? [LOG] : []), ...pieces.map(() => EPHEMERAL)];
    const payloads = [...(this.#hasCommitted ? [this.id] : []), ...pieces];
    this.#hasCommitted = false;
    if (channels.length === 0 || this.#isClosed) return;
    await sql`select pg_notify(channel, payload) from unnest(${channels}::text[], ${payloads}::text[]) as notice(channel, payload)`
      .execute(this.#db)
      .catch(this.#onError);
  }

  #receive(channel: string, payload: string): void {
    if (payload.startsWith(this.id)) return;
    try {
      const assembled = channel === EPHEMERAL ? this.#assembler.add(payload) : undefined;
      if (assembled) this.listener?.messages(assembled.sender, JSON.parse(assembled.text));
      else if (channel === LOG) this.listener?.log();
    } catch (error) {
      this.#onError(error as Error);
    }
  }
}
