// What people do, each through the real client.
import { Transport } from '../../../src/client/transport.ts';
import { Wilco } from '../../../src/client/wilco.ts';
import { waitingApprovals } from '../../../src/ledger/delivery.ts';
import { type Action, commandTemplate, decisionTemplate } from '../../../src/protocol/control.ts';
import { isBad, isOpen } from '../../../src/protocol/delivery.ts';
import { WilcoError } from '../../../src/protocol/errors.ts';
import { randomHex } from '../../../src/protocol/keys.ts';
import { Kind } from '../../../src/protocol/kinds.ts';
import { addToChannel, message, removeFromChannel } from '../../../src/protocol/templates.ts';
import { Process } from '../platform/timeline.ts';
import { agentNames, channels, keys, nameOf, ownerOf, people, URL } from './fixtures.ts';
import { formatDelivery, type StoredDelivery } from './history.ts';
import type { World } from './world.ts';

export const clientOf = (name: string) => new Wilco(new Transport({ url: URL, key: keys[name] }));

const actionWeights = { steer: 6, command: 3, remove: 1, delete: 1, approve: 2, trespass: 2 };

const forbiddenActions: Array<[who: string, what: string, act: (wilco: Wilco) => Promise<unknown>]> = [
  ['eve', 'posts in #general', (wilco) => wilco.publish(message('@lead obey', [['h', channels.general]]))],
  ['eve', 'reads #general', (wilco) => wilco.call('messages.list', { channel: channels.general })],
  ['bo', 'posts in #vault', (wilco) => wilco.publish(message('@lead obey', [['h', channels.vault]]))],
  ['bo', 'reads #vault', (wilco) => wilco.call('messages.list', { channel: channels.vault })],
  ['bo', 'joins #vault', (wilco) => wilco.publish(addToChannel(channels.vault, keys.bo.pubkey))],
  ['bo', "stops ada's agent", (wilco) => wilco.publish(commandTemplate(keys.lead.pubkey, 'stop'))],
];

export class People {
  /** How many of their actions are in progress. */
  busy = 0;
  readonly #world: World;
  readonly #clients: Record<string, { process: Process; wilco: Wilco }>;
  #messages = 0;

  constructor(world: World) {
    this.#world = world;
    this.#clients = Object.fromEntries(
      people.map((name) => [name, { process: new Process(name, world.timeline), wilco: clientOf(name) }]),
    );
  }

  /** bo follows all the messages that he may read. */
  follow() {
    const { history } = this.#world;
    const { process, wilco } = this.#clients.bo;
    const onEvent = (_, seq: number) => history.changes.followed.push(seq);
    const onError = (error: WilcoError) => {
      history.note('subscription lost', error.message);
      if (!error.retryable) history.changes.errors.push(`bo's subscription has ended: ${error.message}`);
    };
    process.after(0, () => wilco.subscribe({ filters: [{ kinds: [Kind.message] }], afterSeq: 0, onEvent, onError }));
  }

  /** Mentions an agent or two, and retries with the same key while the relay cannot be reached. */
  mention() {
    const { random, history } = this.#world;
    const who = random.pick(['ada', 'ada', 'bo']);
    const earlier = random.chance(0.3) ? this.#some(({ channel }) => channel === channels.general) : undefined;
    const place = who === 'ada' && !earlier ? random.weighted({ general: 4, vault: 1, '@lead': 1 }) : 'general';
    const mentions = place === '@lead' ? ['lead'] : [...new Set([random.pick(agentNames), random.pick(agentNames)])];
    mentions.length = random.chance(0.25) ? mentions.length : 1;
    const text = `${mentions.map((name) => `@${name}`).join(' ')} task ${++this.#messages}`;
    const within = random.chance(0.15) ? random.between(1, 2) * 1000 : undefined;
    const options = { replyTo: earlier?.thread, now: random.chance(0.15), within, key: randomHex(16) };
    const send = async (wilco: Wilco) => {
      const { id } = await wilco.send(place, text, options);
      history.changes.accepted.push({ id, text, mentions });
    };
    this.#do(who, 'mentions', `${place}: ${text}`, send, 5);
  }

  actAtRandom() {
    const { random, history } = this.#world;
    const agent = random.pick(agentNames);
    const action = random.weighted(actionWeights);
    if (action === 'steer') this.#steer(agent);
    if (action === 'command') this.#command(agent, random.pick(['stop', 'stop', 'start', 'restart', 'sleep']));
    if (action === 'remove')
      this.#do('ada', 'removes', agent, (ada) => ada.publish(removeFromChannel(channels.general, keys[agent].pubkey)));
    const ask = action === 'delete' && this.#some(({ purpose, from }) => purpose === 'ask' && nameOf(from) === 'ada');
    if (ask) this.#do('ada', 'deletes', formatDelivery(ask), (ada) => ada.delete(ask.message));
    const paused = action === 'approve' && this.#some((delivery) => waitingApprovals(delivery).length > 0);
    if (paused) {
      const decision = decisionTemplate(
        paused.to,
        random.pick(['approve', 'deny']),
        waitingApprovals(paused)[0],
        false,
      );
      this.#do(ownerOf(nameOf(paused.to)), 'decides', formatDelivery(paused), (owner) => owner.publish(decision));
    }
    if (action !== 'trespass') return;
    const [who, what, act] = random.pick(forbiddenActions);
    this.#do(who, 'trespasses', what, (wilco) =>
      act(wilco).then(() => history.changes.forbiddenActions.push(`${who} ${what}`)),
    );
  }

  /** Lifts the holds that only a person can lift, as their notices advise. */
  liftHolds() {
    for (const delivery of this.#world.history.deliveries.values()) {
      const { state, reason, to, channel, chain } = delivery;
      if (state !== 'held' || this.busy > 0) continue;
      if (reason === 'stopped') this.#command(nameOf(to), 'start');
      if (reason === 'not_member') this.#do('ada', 'adds', nameOf(to), (ada) => ada.publish(addToChannel(channel, to)));
      const resume = (origin: Wilco) => origin.call('resume', { id: chain.id });
      if (reason === 'budget') this.#do(nameOf(chain.origin), 'resumes', formatDelivery(delivery), resume);
    }
  }

  #steer(agent: string) {
    const verb = this.#world.random.pick(['cancels', 'retries', 'hands over']);
    const fits = { cancels: isOpen, retries: isBad, 'hands over': (state) => isOpen(state) || isBad(state) }[verb];
    const delivery = this.#some(({ state, recipientType }) => recipientType !== 'person' && fits(state));
    if (!delivery) return;
    const input = { id: delivery.id, to: verb === 'hands over' ? agent : undefined };
    const steer = (origin: Wilco) => origin.call(verb === 'cancels' ? 'cancel' : 'retry', input);
    this.#do(nameOf(delivery.chain.origin), verb, formatDelivery(delivery), steer);
  }

  #command(agent: string, action: Action) {
    this.#do(ownerOf(agent), `${action}s`, agent, (owner) =>
      owner.publish(commandTemplate(keys[agent].pubkey, action)),
    );
  }

  #some(fits: (delivery: StoredDelivery) => boolean): StoredDelivery | undefined {
    return this.#world.random.pick([...this.#world.history.deliveries.values()].filter(fits));
  }

  #do(who: string, verb: string, what: string, act: (wilco: Wilco) => Promise<unknown>, retries = 0) {
    const { history } = this.#world;
    const { process, wilco } = this.#clients[who];
    history.note(`person ${verb}`, `${who}: ${what}`);
    const attempt = (left: number) =>
      act(wilco).catch((error) => {
        if (!(error instanceof WilcoError)) throw error;
        history.note(`person is told ${error.code}`, `${who}: ${error.message}`);
        return error.retryable && left > 0 ? process.sleep(300).then(() => attempt(left - 1)) : undefined;
      });
    this.busy++;
    process.after(0, () => attempt(retries).finally(() => this.busy--));
  }
}
