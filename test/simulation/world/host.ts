// A host's real heartbeat, dispatcher, answer sender and link, wired as in `startHost`, with its files in memory.

import { agentSpecSchema } from '../../../src/home/agents.ts';
import { ownerKeysIn } from '../../../src/home/pairing.ts';
import { AnswerSender } from '../../../src/host/answers/answer-sender.ts';
import type { OutboxItem } from '../../../src/host/answers/outbox.ts';
import { AwakeClock } from '../../../src/host/core/clock.ts';
import { Dispatcher } from '../../../src/host/dispatcher.ts';
import { Heartbeat } from '../../../src/host/link/heartbeat.ts';
import { RelayLink } from '../../../src/host/link/relay-link.ts';
import { attest } from '../../../src/protocol/attestation.ts';
import { randomHex } from '../../../src/protocol/keys.ts';
import { Process } from '../platform/timeline.ts';
import { agents, hosts, keys, nameOf, ownerOf, recovery, timers, URL } from './fixtures.ts';
import { RandomRuntime } from './runtime.ts';
import type { World } from './world.ts';

export const linkOf = (host: string) => new RelayLink({ workspace: () => ({ url: URL }), key: () => keys[host] });

const files = Object.entries(agents).map(([name, settings]) => ({
  ...agentSpecSchema.parse({ name, runtime: { type: 'acp', command: name }, cwd: '/', env: {}, ...settings }),
  key: keys[name],
  authTag: attest(keys[ownerOf(name)], keys[name].pubkey),
}));

export const loadAgent = (pubkey: string) => files.find(({ name }) => name === nameOf(pubkey));

export class Host {
  readonly name: string;
  process: Process | undefined;
  dispatcher: Dispatcher | undefined;
  /** These three are on its disk, and so outlive its process. */
  readonly outbox = new Map<string, OutboxItem>();
  readonly #records = new Map<string, unknown>();
  #instance: string | null = null;
  #close: (graceMs: number) => Promise<void>;
  readonly #world: World;

  constructor(name: string, world: World) {
    this.name = name;
    this.#world = world;
  }

  start() {
    const skew = this.process?.skew ?? 0;
    this.process = Object.assign(new Process(this.name, this.#world.timeline), { skew });
    this.process.after(0, () => this.#run());
  }

  kill() {
    this.process.kill();
  }

  /** Ends it as a signal would, and then calls `ended`. */
  shutDown(graceMs: number, ended: () => void) {
    const { process } = this;
    process.onExit(ended);
    process.after(0, () => this.#close(graceMs).then(() => process.kill()));
  }

  #run() {
    const { history } = this.#world;
    const [link, clock, log] = [linkOf(this.name), new AwakeClock(), history.logger(this.name)];
    const identity = { instance: randomHex(16), replaces: this.#instance };
    this.#instance = identity.instance;
    const heartbeat = new Heartbeat({ link, identity, leaseMs: timers.lease, clock, log, onProblem: () => undefined });
    const outbox = {
      save: (entry: OutboxItem) => this.outbox.set(entry.id, entry),
      remove: (entry: OutboxItem) => this.outbox.delete(entry.id) && history.changes.discarded.push(entry),
      pathOf: ({ id }: OutboxItem) => `outbox/${id}.json`,
    };
    const ownerKeys = () => ownerKeysIn({ owner: keys[hosts[this.name]].pubkey });
    const answerSender = new AnswerSender({ link, outbox, loadAgent, ownerKeys, clock, log });
    if (this.outbox.size > 0) history.note('outbox resumed', this.name);
    const dispatcher = new Dispatcher(
      {
        ownerKeys,
        loadAgent,
        answerSender,
        clock,
        log,
        recovery,
        idleMs: 2000,
        createRuntime: ({ name }, { onDeath }) => new RandomRuntime(name, this.#world, clock, onDeath),
        onChange: () => heartbeat.sendSoon(),
        relayTime: () => link.now(),
        runHostCommand: () => Promise.reject(new Error('nobody here commands a host')),
        records: {
          commands: this.#storedValue('commands'),
          usage: (agent) => this.#storedValue(`usage/${agent}`),
          rules: (agent) => this.#storedValue(`rules/${agent}`),
          followUps: (agent) => this.#storedValue(`follow-ups/${agent}`),
          transcript: () => () => undefined,
          logs: () => '',
        },
      },
      [...this.outbox.values()],
    );
    this.dispatcher = dispatcher;
    this.#close = async (graceMs) => {
      await dispatcher.drain(graceMs);
      answerSender.close();
      await heartbeat.goodbye(dispatcher.report());
    };
    heartbeat.start(dispatcher).catch((error) => history.note('first heartbeat refused', error.message));
  }

  #storedValue(path: string) {
    return { read: () => this.#records.get(path), write: (value) => Boolean(this.#records.set(path, value)) };
  }
}
