// A team that acts at random. Many of its acts are refused, which is part of the test.
import { rotateKey } from '../../src/client/keys.ts';
import { run } from '../../src/client/workflows.ts';
import { commandTemplate } from '../../src/protocol/control.ts';
import { WilcoError } from '../../src/protocol/errors.ts';
import { digest } from '../../src/protocol/event.ts';
import type { Turn } from '../../src/protocol/host-operations.ts';
import { Key } from '../../src/protocol/keys.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { planQuestion } from '../../src/protocol/questions.ts';
import * as templates from '../../src/protocol/templates.ts';
import { clientAt } from '../cluster/support.ts';
import type { SeededRandom } from '../simulation/platform/random.ts';
import { createManualHost } from '../support/manual-host.ts';
import type { Actor, TestRelay } from '../support/relay.ts';
import { addRevision } from '../tasks/manual-revisions.ts';
import { create } from '../workflows/support.ts';
import { Tab } from './support.ts';

export interface Person extends Actor {
  tab: Tab;
  isRemoved: boolean;
  /** The private channels that they could read at some time since their tab was last checked. */
  mayKnow: Set<string>;
}

/** By private channel: its id, its name, and its messages' ids and texts. */
export type Secrets = Map<string, string[]>;

export async function startTeam(relay: TestRelay, urls: string[], random: SeededRandom) {
  const people: Person[] = [];
  for (const actor of [relay.ada, await relay.person('bo'), await relay.person('cy'), await relay.person('di')]) {
    const wilco = clientAt(urls[people.length % urls.length], actor);
    people.push({ ...actor, wilco, tab: await Tab.open(wilco), isRemoved: false, mayKnow: new Set() });
  }
  const [ada, bo, cy, di] = people;
  const host = await createManualHost({ url: urls.at(-1), ada }, bo);
  const hosted = [await host.place('scout', { respondTo: 'anyone', parallel: 2 }), await host.place('tidy')];
  const outside = await relay.outsideAgent('fizz', ada);
  const names = ['ada', 'bo', 'cy', 'di', 'scout', 'scout', 'scout', 'tidy', 'fizz'];
  const keys = () => [...people, ...hosted, outside].map(({ pubkey }) => pubkey);

  const channels = [relay.general];
  const secrets: Secrets = new Map();
  const messages: Array<{ id: string; channel: string; by: Person }> = [];
  let turns: Turn[] = [];
  let count = 0;

  const present = () => people.filter(({ isRemoved }) => !isRemoved);
  const someone = () => random.pick(present());
  const channelOf = (person: Person) =>
    random.chance(0.8) ? (random.pick(person.tab.state.channels)?.id ?? relay.general) : random.pick(channels);
  const recent = () => random.pick(messages.slice(-8));
  const uniqueWord = () => `word${++count}x`;
  const admit = (channel: string, pubkeys: string[]) => {
    for (const person of people) if (pubkeys.includes(person.pubkey)) person.mayKnow.add(channel);
  };
  function textFor(channel: string) {
    const word = uniqueWord();
    secrets.get(channel)?.push(word);
    return `${random.chance(0.75) ? `@${random.pick(names)} ` : ''}${word}`;
  }
  async function post(by: Person, channel: string, replyTo?: string) {
    const { id } = await by.wilco.send(channel, textFor(channel), { replyTo });
    secrets.get(channel)?.push(id);
    messages.push({ id, channel, by });
  }
  async function beat(report = {}, runtimes = []) {
    const reports = turns.map(({ delivery, attempt }) => ({
      ...{ delivery, attempt, quietMs: 0, tool: null, approvals: [] },
      ...report,
    }));
    const reply = await host.beat([], { turns: reports, runtimes });
    turns = [...turns.filter((it) => !reply.stop.some(({ delivery }) => delivery === it.delivery)), ...reply.turns];
  }
  async function withTurn(act: (turn: Turn) => Promise<unknown>) {
    if (turns.length === 0) await beat();
    if (turns.length > 0) await act(random.pick(turns));
  }
  async function end(turn: Turn, ending: Promise<unknown>) {
    turns = turns.filter((it) => it !== turn);
    await ending;
  }

  /** Each with its weight. */
  const acts: Record<string, [number, (person: Person) => unknown]> = {
    post: [10, (it) => post(it, channelOf(it))],
    reply: [7, (it, { id, channel } = recent()) => post(it, channel, id)],
    edit: [2, (_, { id, channel, by } = recent()) => by.wilco.edit(id, textFor(channel))],
    delete: [2, (_, { id, by } = recent()) => by.wilco.delete(id)],
    react: [1, (it) => it.wilco.publish(templates.reaction(recent().id, '👍'))],
    steer: [2, (it) => it.wilco.call(random.pick(['cancel', 'retry', 'ack'] as const), { id: recent().id })],
    read: [
      5,
      (
        { wilco, tab },
        { channel, threads } = random.pick(tab.state.unread) ?? { channel: relay.general, threads: [] },
      ) => {
        const thread = random.chance(0.5) ? random.pick(threads)?.id : undefined;
        return wilco.call('unread.mark', { channel, thread, upTo: random.pick([1, 1e6, 1e6]), back: true });
      },
    ],
    createChannel: [
      3,
      async ({ wilco, pubkey }) => {
        const [name, isPrivate] = [uniqueWord(), random.chance(0.7)];
        const members = keys().filter(() => random.chance(0.5));
        const { id } = await wilco.createChannel(name, { private: isPrivate, members });
        channels.push(id);
        if (isPrivate) secrets.set(id, [id, name]);
        admit(id, [pubkey, ...members]);
      },
    ],
    openDm: [
      1,
      async ({ wilco }) => {
        const { id, pubkeys } = await wilco.channel(`@${random.pick(['ada', 'bo', 'cy', 'di'])}`);
        if (!secrets.has(id)) secrets.set(id, [id]);
        admit(id, pubkeys);
      },
    ],
    addMember: [
      3,
      async (it, channel = channelOf(it), pubkey = random.pick(keys())) => {
        await it.wilco.publish(templates.addToChannel(channel, pubkey));
        admit(channel, [pubkey]);
      },
    ],
    removeMember: [
      2,
      (it) => it.wilco.publish(templates.removeFromChannel(random.pick(channels.slice(-3)), random.pick(keys()))),
    ],
    leave: [1, (it) => channels.length > 1 && it.wilco.publish(templates.leaveChannel(random.pick(channels.slice(1))))],
    editChannel: [
      2,
      (it) => {
        const changes = random.pick([
          { topic: 'new' },
          { archived: 'true' },
          { archived: 'false' },
          { unlisted: 'true' },
        ]);
        return channels.length > 1 && it.wilco.publish(templates.editChannel(random.pick(channels.slice(1)), changes));
      },
    ],
    deleteChannel: [
      1,
      (it) =>
        channels.length > 3 && it.wilco.publish({ kind: Kind.deleteChannel, tags: [['h', channels[1]]], content: '' }),
    ],
    heartbeat: [4, () => beat({ tool: random.pick([null, 'make']) })],
    askApproval: [2, () => beat({ approvals: [{ id: digest(uniqueWord()), command: 'make clean' }] })],
    askQuestion: [2, () => beat({ questions: [{ id: digest(uniqueWord()), question: planQuestion('Tidy up') }] })],
    crash: [
      1,
      () => {
        const hold = { reason: 'crashed', until: null, detail: 'It exited.' };
        return beat({}, [{ agent: random.pick(hosted).pubkey, status: 'asleep', pid: null, hold }]);
      },
    ],
    answer: [4, () => withTurn((turn) => end(turn, host.answer(turn, textFor(turn.channel.id))))],
    fail: [1, () => withTurn((turn) => end(turn, host.finish(turn, { type: 'error', detail: 'No.', retry: false })))],
    delegate: [
      1,
      () =>
        withTurn((turn) =>
          host.clientOf(turn.agent, turn).send(turn.channel.id, textFor(turn.channel.id), { turn, ask: true }),
        ),
    ],
    // The owner of a branch is shown its task wherever it is, so only an open channel's get one.
    revise: [
      2,
      () => withTurn(async (turn) => secrets.has(turn.channel.id) || addRevision(host, turn, `+${uniqueWord()}`)),
    ],
    stopAgent: [
      1,
      () => bo.wilco.publish(commandTemplate(random.pick(hosted).pubkey, random.pick(['stop', 'start', 'start']))),
    ],
    outsideAnswer: [
      1,
      (_, { id, channel } = recent()) => outside.wilco.send(channel, textFor(channel), { replyTo: id }),
    ],
    workflow: [1, async (it) => run(it.wilco, await create(it, relay.general, { on: 'webhook' }, 'hello'))],
    invite: [1, () => ada.wilco.call('links.invite', {})],
    setRole: [1, () => ada.wilco.publish(templates.setRelayRole(cy.pubkey, random.pick(['admin', 'member'])))],
    disconnect: [3, (it) => it.tab.disconnect()],
    reconnect: [
      3,
      (it) => {
        it.wilco = clientAt(random.pick(urls), it);
        return it.tab.reconnect(it.wilco);
      },
    ],
    replaceKey: [
      1,
      async () => {
        const [person, key] = [random.pick([cy, di]), Key.generate()];
        await rotateKey(urls[0], person.key, key);
        Object.assign(person, { key, pubkey: key.pubkey });
        person.wilco = clientAt(random.pick(urls), person);
        person.tab.disconnect();
      },
    ],
    removeOrReturn: [
      1,
      async () => {
        if (di.isRemoved) {
          const { code } = parseLink((await ada.wilco.call('links.invite', {})).url);
          await di.wilco.call('links.claim', { code, name: 'di' });
          di.tab.disconnect();
        } else await ada.wilco.publish(templates.removeFromRelay(di.pubkey));
        di.isRemoved = !di.isRemoved;
      },
    ],
  };
  const weights = Object.fromEntries(Object.entries(acts).map(([name, [weight]]) => [name, weight]));
  const history: string[] = [];
  await beat();
  await post(ada, relay.general);

  async function act() {
    const [name, person] = [random.weighted(weights), someone()];
    try {
      await acts[name][1](person);
      history.push(`${person.name}: ${name}`);
    } catch (error) {
      if (!(error instanceof WilcoError) || error.retryable) throw error;
      history.push(`${person.name}: ${name}, refused: ${error.message}`);
    }
  }

  return { people, secrets, messages, history, act };
}
