// Random histories of a team. LIVE_SEEDS=7 runs one, and LIVE_SEEDS=1-100 runs those. Timing is not replayed.
import { isDeepStrictEqual } from 'node:util';
import { expect, onTestFailed, test } from 'vitest';
import type { DeliveryView } from '../../src/protocol/delivery.ts';
import { WilcoError } from '../../src/protocol/errors.ts';
import { type Topic, updateSchema } from '../../src/protocol/update-schemas.ts';
import { hasChanged } from '../../src/protocol/updates.ts';
import { startNode } from '../cluster/support.ts';
import { SeededRandom } from '../simulation/platform/random.ts';
import { onBothEngines } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { fetchState } from './support.ts';
import { type Person, type Secrets, startTeam } from './team.ts';

const [first, last = first] = (process.env.LIVE_SEEDS ?? '1').split('-').map(Number);
if (!(first <= last)) throw new Error('LIVE_SEEDS must be a number, or a range such as 1-100.');
const SEEDS = Array.from({ length: last - first + 1 }, (_, index) => first + index);
const QUIET_POINTS = 12;
const MAX_WAIT_MS = 10_000;

/** What the app loads on demand, by topic and id. */
async function fetchOnDemand({ wilco, tab }: Person, messages: string[]) {
  const orRefusal = (call: Promise<unknown>) =>
    call.catch((error) => (error instanceof WilcoError && !error.retryable ? 'refused' : Promise.reject(error)));
  const [{ deliveries }, tasks, workflows, hosts, invites, audit, pages] = await Promise.all([
    wilco.call('deliveries.list', { messages }),
    wilco.call('tasks.list', {}),
    wilco.call('workflows.list', {}),
    wilco.call('hosts.list', {}),
    orRefusal(wilco.call('invites.list', {})),
    orRefusal(wilco.call('audit.list', {})),
    Promise.all(tab.state.channels.map(({ id }) => wilco.call('posts.list', { channel: id }))),
  ]);
  const listed = tab.state.channels.map(({ id }) => id);
  const shown = deliveries.filter(({ channel }) => listed.includes(channel));
  return new Map<string, unknown>([
    ...shown.map((it) => [`delivery ${it.id}`, it] as const),
    ...tasks.map((it) => [`task ${it.id}`, it] as const),
    ...workflows.map((it) => [`workflow ${it.id}`, it] as const),
    ...pages.map(({ posts }, index) => [`posts ${listed[index]}`, posts] as const),
    ...Object.entries({ hosts, invites, audit }),
  ]);
}

/** Checks one person's tab at each quiet point. */
class Checker {
  readonly #person: Person;
  #loaded = new Map<string, unknown>();
  /** How many updates had come before `#loaded` was fetched, and how many have been checked for secrets. */
  #loadedAfter = 0;
  #checked = 0;

  constructor(person: Person) {
    this.#person = person;
  }

  async checkState() {
    const { name, wilco, tab } = this.#person;
    let fresh: unknown;
    const isEqual = async () => {
      fresh = await fetchState(wilco);
      return isDeepStrictEqual(tab.comparable, fresh);
    };
    await until(`${name}'s state equals a fresh fetch`, isEqual, Boolean, MAX_WAIT_MS).catch((error) => {
      expect(tab.comparable, name).toEqual(fresh);
      throw error;
    });
  }

  /** Whatever differs from the last fetch must have been announced since. */
  async checkOnDemand(messages: string[]) {
    const { name, tab } = this.#person;
    const [before, from] = [this.#loaded, this.#loadedAfter];
    this.#loadedAfter = tab.updates.length;
    this.#loaded = await fetchOnDemand(this.#person, messages);
    const differing = [...this.#loaded].filter(
      ([key, it]) => before.has(key) && !isDeepStrictEqual(before.get(key), it),
    );
    const unannounced = () =>
      differing.flatMap(([key, now]) => {
        const [topic, id] = key.split(' ') as [Topic, string?];
        // The app also fetches a delivery again when its channel's members change.
        const isAnnounced = tab.updates
          .slice(from)
          .some(
            (update) =>
              hasChanged(update, topic, id) ||
              (topic === 'delivery' && hasChanged(update, 'channel', (now as DeliveryView).channel)),
          );
        return isAnnounced ? [] : JSON.stringify({ key, before: before.get(key), now });
      });
    await until(`${name} is told of each change`, unannounced, ({ length }) => length === 0, MAX_WAIT_MS);
  }

  checkSecrets(secrets: Secrets) {
    const { name, tab, mayKnow } = this.#person;
    const forbidden = [...secrets].flatMap(([channel, words]) => (mayKnow.has(channel) ? [] : words));
    for (const update of tab.updates.slice(this.#checked)) {
      expect(updateSchema.parse(update)).toEqual(update);
      expect(Object.keys(update)).not.toEqual(['cursor']);
      // As in `questions.list`, an agent's owner gets its question, with the id of the ask, from any channel.
      const questions = update.needs?.runtimeQuestions.map(({ message: _, ...question }) => question);
      const text = JSON.stringify({ ...update, needs: { ...update.needs, runtimeQuestions: questions } });
      expect(
        forbidden.filter((word) => text.includes(word)),
        `${name} was sent ${text}`,
      ).toEqual([]);
    }
    this.#checked = tab.updates.length;
  }

  /** From now on, the channels that they have lost are secret to them. */
  async forgetLostChannels() {
    const { wilco, tab, mayKnow } = this.#person;
    const lost = [...mayKnow].filter((id) => !tab.state.channels.some((channel) => channel.id === id));
    for (const channel of lost) await wilco.call('channels.get', { channel }).catch(() => mayKnow.delete(channel));
  }
}

onBothEngines('live updates', (engine) => {
  test.each(SEEDS)('keep a state equal to a fresh fetch, and tell nothing private (seed %i)', async (seed) => {
    const relay = await relayOn(engine, { timers: { budget: 2 } });
    const other = engine.name === 'PostgreSQL' ? await startNode(relay) : undefined;
    const random = new SeededRandom(`${engine.name} ${seed}`);
    const team = await startTeam(relay, other ? [relay.url, other.url] : [relay.url], random);
    onTestFailed(() => console.error(`Run it again with LIVE_SEEDS=${seed}.\n${team.history.join('\n')}`));
    const checkers = team.people.map((person) => new Checker(person));

    for (let point = 1; point <= QUIET_POINTS; point++) {
      for (let acts = random.between(1, 14); acts > 0; acts--) await team.act();
      const comesBack = team.people.filter(() => point === QUIET_POINTS || random.chance(0.5));
      for (const { tab, wilco, isRemoved } of comesBack) if (!tab.isConnected && !isRemoved) await tab.reconnect(wilco);
      const messages = team.messages.map(({ id }) => id);
      const checks = team.people.map(async ({ tab, isRemoved }, index) => {
        const checker = checkers[index];
        if (isRemoved || !tab.isConnected) return checker.checkSecrets(team.secrets);
        await checker.checkState();
        await checker.checkOnDemand(messages);
        checker.checkSecrets(team.secrets);
        await checker.forgetLostChannels();
      });
      await Promise.all(checks);
    }
    expect(team.history.filter((line) => !line.includes('refused')).length).toBeGreaterThan(team.history.length / 2);
    expect(other?.errors ?? []).toEqual([]);
  });
});
