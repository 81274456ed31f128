// Renames three tables and several fields of stored records. On SQLite, it first stores ids as bytes.
import { type Kysely, sql } from 'kysely';
import type { Engine } from '../engine.ts';

type Json = Record<string, unknown>;

const PAGE = 500;

/** The old name, the new name, and the indexed columns. */
const renamedTables: Array<[string, string, string[]]> = [
  ['news', 'notification', ['topic', 'waiting_for', 'due_at']],
  ['holding', 'message_file', ['file', 'message', 'channel']],
  ['pace', 'throttle', []],
];

const renamed = (record: Json, names: Record<string, string>): Json =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [names[name] ?? name, value]));

function upgradeClaim(grip: Json): Json {
  const approvals = (grip.approvals as Json[]).map((approval) => renamed(approval, { settled: 'resolution' }));
  return { ...renamed(grip, { said: 'lastMessage' }), approvals };
}

function upgradeDelivery(delivery: Json): Json {
  // Format 0001 kept only the text of a refusal.
  const brokeDmRule =
    delivery.reason === 'publish_refused' &&
    String(delivery.detail).startsWith('agents cannot post in direct messages');
  return {
    ...renamed(delivery, { grip: 'claim', taker: 'recipientType', losses: 'lostAttempts' }),
    claim: delivery.grip && upgradeClaim(delivery.grip as Json),
    ...(brokeDmRule && { refusalReason: 'dm_rule' }),
  };
}

const upgrades: Record<string, (record: Json) => Json> = {
  delivery: upgradeDelivery,
  lease: (lease) => renamed(lease, { overtime: 'closedTurns' }),
  identity: (identity) =>
    identity.chat ? { ...identity, chat: renamed(identity.chat as Json, { heir: 'mergedInto' }) } : identity,
  channel: (channel) =>
    channel.huddle
      ? { ...channel, huddle: renamed(channel.huddle as Json, { carrier: 'servedBy', isBare: 'isAudioOnly' }) }
      : channel,
  restoration: (restoration) => renamed(restoration, { settled: 'applied' }),
  notification: (notification) => (notification.state === 'told' ? { ...notification, state: 'sent' } : notification),
};

/** A damaged row must not stop the upgrade. It is left for the relay to repair. */
function upgradeBody(body: string, upgrade: (record: Json) => Json): string {
  try {
    return JSON.stringify(upgrade(JSON.parse(body)));
  } catch {
    return body;
  }
}

/** In JavaScript, because PostgreSQL's JSON functions refuse a body that holds a NUL character. */
async function rewriteBodies(db: Kysely<unknown>, name: string, upgrade: (record: Json) => Json): Promise<void> {
  const table = sql.table(name);
  for (let after = ''; ; ) {
    const { rows } = await sql<{ id: string; body: string }>`
      select id, body from ${table} where id > ${after} order by id limit ${PAGE}`.execute(db);
    const last = rows.at(-1);
    if (!last) return;
    const values = rows.map(({ id, body }) => sql`(${id}, ${upgradeBody(body, upgrade)})`);
    await sql`with upgraded (id, body) as (values ${sql.join(values)})
      update ${table} set body = upgraded.body from upgraded where ${table}.id = upgraded.id`.execute(db);
    after = last.id;
  }
}

const hexDigits = (count: number): string => '[0-9a-f]'.repeat(count);
const [HASH, UUID] = [hexDigits(64), [8, 4, 4, 4, 12].map(hexDigits).join('-')];

/** This comes before all else, because the connection passes every id as bytes (`sqlite-ids.ts`). */
async function storeIdsAsBytes(db: Kysely<unknown>): Promise<void> {
  const { rows } = await sql<{ name: string; columns: string }>`
    select tables.name, string_agg(columns.name, ' ') as columns
    from pragma_table_list as tables, pragma_table_info(tables.name) as columns
    where tables.schema = 'main' and tables.type = 'table' and tables.name not like 'sqlite%'
      and lower(columns.type) = 'text' and columns.name not in ('body', 'json', 'term')
    group by tables.name`.execute(db);
  for (const { name, columns } of rows) {
    const changes = columns.split(' ').map((it) => {
      const isId = `typeof(${it}) = 'text' and (${it} glob '${HASH}' or ${it} glob '${UUID}')`;
      return `${it} = iif(${isId}, unhex(${it}, '-'), ${it})`;
    });
    await sql.raw(`update ${name} set ${changes}`).execute(db);
  }
}

export async function up(db: Kysely<unknown>, engine: Engine['name']): Promise<void> {
  if (engine === 'sqlite') await storeIdsAsBytes(db);
  const statements = renamedTables.flatMap(([from, to, indexed]) => [
    `alter table ${from} rename to ${to}`,
    ...indexed.flatMap((column) => [
      `drop index ${from}_by_${column}`,
      `create index ${to}_by_${column} on ${to} (${column}) where ${column} is not null`,
    ]),
  ]);
  // Nodes share recent records through this table, and those are in the old shape.
  if (engine === 'postgres') statements.push('delete from cluster_change');
  for (const statement of statements) await sql.raw(statement).execute(db);
  for (const [table, upgrade] of Object.entries(upgrades)) await rewriteBodies(db, table, upgrade);
}
