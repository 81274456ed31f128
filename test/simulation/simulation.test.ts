// SEEDS=7 replays one seed and prints its trace; SEEDS=1-5000 runs those.
import './platform/install.ts';
import { describe, expect, inject, test } from 'vitest';
import { bodyText } from '../../src/store/packing.ts';
import { encodeId } from '../../src/store/sqlite-ids.ts';
import { simulate } from './simulate.ts';
import { faultNames } from './world/faults.ts';
import { behaviorWeights } from './world/runtime.ts';
import type { World } from './world/world.ts';

const { SEEDS } = process.env;
const isQuick = inject('isQuick');
const [first, last = first] =
  /^(\d+)(?:-(\d+))?$/
    .exec(SEEDS ?? (isQuick ? '1-20' : '1-200'))
    ?.slice(1)
    .filter(Boolean)
    .map(Number) ?? [];
if (!(first <= last)) throw new Error(`SEEDS is "${SEEDS}". Give a number, or a range such as 1-5000.`);

const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, at) => from + at);

/** The runs must cover all of these, or they would prove little. */
const wanted = [
  ...faultNames,
  ...Object.keys(behaviorWeights).map((behavior) => `runtime ${behavior}`),
  ...['request lost', 'reply lost', 'request repeated', 'delayed', 'hint lost', 'socket broken', 'outbox resumed'],
  ...['cancels', 'retries', 'hands over', 'stops', 'starts', 'deletes', 'trespasses'].map(
    (action) => `person ${action}`,
  ),
  ...['offline', 'stopped', 'not_member', 'quota', 'login', 'delegated', 'budget'].map((reason) => `held: ${reason}`),
  ...['answered', 'acked', 'expired', 'declined: not_allowed', 'failed: runtime_error', 'failed: attempts'],
  ...['cancelled: by_request', 'cancelled: cause_cancelled', 'working: stalled', 'working: approval'],
  ...['notice: delayed', 'notice: escalated', 'notice: denied', 'person is told auth_error'],
];

test(`seeds ${first} to ${last} keep the invariants at every step, and finish all work`, { timeout: 0 }, async () => {
  const occurred = new Set<string>();
  const failures: string[] = [];
  for (const seed of range(first, last)) {
    const { history, violation } = await simulate(seed);
    if (first === last) console.log(history.trace.join('\n'));
    if (violation) failures.push(`Seed ${seed}. ${violation}\nReplay it: SEEDS=${seed} npx vitest run test/simulation`);
    for (const what of history.occurred) occurred.add(what);
  }
  if (failures.length > 0) throw new Error(failures.join('\n\n'));
  // It takes all 200 seeds to cover the rarest of them.
  if (!SEEDS && !isQuick) expect(wanted.filter((what) => !occurred.has(what))).toEqual([]);
});

/** Changes the database behind the relay's back, and in a way that it notices. */
function tamper({ disk }: World, sql: string, ...parameters: unknown[]) {
  if (disk.database.prepare(sql).run(parameters.map(encodeId)).changes > 0)
    disk.run('update log_head set version = version + 1, directory_version = directory_version + 1');
}

const injectedBugs: Array<[check: string, when: string, afterStep: (world: World) => void]> = [
  [
    'Accepted means stored',
    'the disk only says that it has committed',
    ({ disk }) => {
      disk.commitFault = { commits: false, inject: () => undefined };
    },
  ],
  [
    'Nothing waits unseen',
    'deadlines are not kept in the database',
    (world) => tamper(world, 'update delivery set due_at = null where due_at is not null'),
  ],
  [
    'One answer',
    'an answered delivery is in the queue again',
    (world) => {
      for (const row of world.disk.run("select id, body from delivery where state = 'answered'")) {
        const queued = { ...JSON.parse(bodyText('delivery', row)), state: 'queued' };
        const change = "update delivery set state = 'queued', open_to = ?, due_at = ?, body = ? where id = ?";
        tamper(world, change, queued.to, Date.now(), JSON.stringify(queued), row.id);
      }
    },
  ],
  [
    'Pushes are hints',
    'a socket that stays open skips events',
    ({ network, random }) => {
      network.drops = (frame) => frame.startsWith('["EVENT"') && random.chance(0.5);
    },
  ],
  [
    'One gate',
    'the relay lets anyone wake any agent',
    (world) =>
      tamper(
        world,
        `update identity set body = json_set(body, '$.respondTo', 'anyone') where body ->> 'respondTo' = 'owner'`,
      ),
  ],
  [
    'No swallowed error',
    'the notice of a refusal is not stored',
    ({ disk }) =>
      disk.run(`create temp trigger if not exists hush before insert on event
                when new.json like '%["notice","declined"]%' begin select raise(ignore); end`),
  ],
  [
    'Every delivery reaches an outcome',
    'the hosts stay cut off',
    ({ network, hosts }) => hosts.map(({ name }) => network.partitioned.add(name)),
  ],
];

describe.skipIf(SEEDS)('the simulation itself', () => {
  test('a seed gives the same history each time, and another seed gives another', async () => {
    const historyOf = async (seed: number) => {
      const { history } = await simulate(seed);
      return [history.trace, history.messages];
    };
    const [one, two] = [await historyOf(1), await historyOf(2)];
    expect([await historyOf(2), await historyOf(1)]).toEqual([two, one]);
    expect(one).not.toEqual(two);
  });

  test.each(injectedBugs)('"%s" fails when %s', async (check, _, afterStep) => {
    const isCaught = async (seed: number) => (await simulate(seed, afterStep)).violation?.startsWith(check);
    // Not every run triggers the bug.
    let seed = 1;
    while (seed < 30 && !(await isCaught(seed))) seed++;
    expect(seed).toBeLessThan(30);
  });
});
