// Data that several checks need, each item loaded once. Nothing here waits long or changes anything.
import { Transport } from '../../client/transport.ts';
import { agentKeysOf, type HostedAgent, readAgent } from '../../home/agents.ts';
import type { ChatStanding } from '../../home/chat-messages.ts';
import { type ChatRecord, readChat, sessionsOf } from '../../home/chats.ts';
import type { Home, Workspace } from '../../home/home.ts';
import { orderChats } from '../../home/host-link.ts';
import { homeIdentity, type Identity, isHostAlone, readIdentity } from '../../home/identity.ts';
import { holderOf, type PartName } from '../../home/lock.ts';
import { readSettings, type Settings } from '../../home/settings.ts';
import type { WilcoError } from '../../protocol/errors.ts';
import { AGENT_HEADER } from '../../protocol/host-operations.ts';
import { API_PATH } from '../../protocol/http.ts';
import type { Input, OperationName, Output } from '../../protocol/operations/index.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Place } from '../setup/inspect.ts';
import { attempt, failed, needed, once, readable } from './attempt.ts';
import { Unchecked } from './check.ts';

export const PATIENCE = 5 * SECOND;

export type Call = <Name extends OperationName>(name: Name, input: Input<Name>) => Promise<Output<Name>>;

const createCaller =
  (transport: Transport, headers = {}): Call =>
  (name, input) =>
    transport.post(`${API_PATH}/${name}`, () => input, { headers, timeoutMs: PATIENCE });

export interface RelayProbe {
  transport: Transport;
  /** Null for a host, which is not a member and so cannot call `me`. */
  reply: Output<'me'> | null | WilcoError;
}

const HOME_UNREADABLE = 'a file of this home is missing or damaged';

export class Scene {
  readonly place: Place;
  readonly home: Home;

  constructor(installation: Place) {
    this.place = installation;
    this.home = installation.home;
  }

  /** Undefined if the relay comes from environment variables instead of the home. */
  readonly workspace = once(
    (): Promise<Workspace | undefined> => needed(() => this.home.findWorkspace(), HOME_UNREADABLE),
  );

  readonly settings = once(
    (): Promise<Settings> => needed(() => readSettings(this.home, this.place.env), 'the settings cannot be read'),
  );

  /** The person's identity, or the host's in a home that is only a paired host. */
  readonly identity = once(async (): Promise<Identity & { isHost: boolean }> => {
    const { home, env } = this.place;
    const isHost = isHostAlone(home);
    return { ...(isHost ? homeIdentity(home, 'host') : readIdentity(home, env)), isHost };
  });

  readonly relay = once(async (): Promise<RelayProbe> => {
    const identity = await needed(this.identity, HOME_UNREADABLE);
    const transport = new Transport(identity);
    const probe = async (): Promise<Output<'me'> | null> =>
      identity.isHost ? transport.signIn(PATIENCE).then(() => null) : createCaller(transport)('me', {});
    return { transport, reply: await attempt(probe) };
  });

  /** The agents that have a file in this home, sorted by name. */
  readonly agents = once(async (): Promise<HostedAgent[]> => {
    const agents = await readable(agentKeysOf(this.home), (pubkey) => readAgent(this.home, pubkey));
    return agents.sort((a, b) => a.name.localeCompare(b.name));
  });

  /** The chats that this home's files say are present, oldest first. */
  readonly chats = once(async (): Promise<ChatRecord[]> => {
    const chats = await readable(sessionsOf(this.home, 'present'), (id) => readChat(this.home, 'present', id));
    return chats.sort((a, b) => a.joinedAt - b.joinedAt);
  });

  /** The chats as the host sees them. An error here also shows that the host does not answer. */
  readonly standings = once(
    (): Promise<ChatStanding[] | WilcoError> => attempt(() => orderChats(this.home, { type: 'list' }, PATIENCE)),
  );

  /** The user's hosted and outside agents, as the relay sees them. In a paired host's home, that host's agents. */
  readonly ownAgents = once(async (): Promise<AgentView[]> => {
    const person = await this.asPerson();
    if (person) {
      const all = await person.call('agents.list', {});
      return all.filter(({ owner, type }) => owner === person.me.name && type !== 'chat');
    }
    const host = await this.hostKey();
    for (const agent of await this.agents()) {
      const all = await attempt(async () => (await this.asAgent(agent))('agents.list', {}));
      if (!failed(all))
        return all.filter(({ type, hosts }) => type === 'hosted' && hosts.some((it) => it.pubkey === host));
      if (all.retryable) throw all;
    }
    return [];
  });

  readonly hostKey = once(
    (): Promise<string | undefined> => needed(() => this.home.findKey('host')?.pubkey, HOME_UNREADABLE),
  );

  readonly #hostTransport = once(
    async (): Promise<Transport> => new Transport(await needed(() => homeIdentity(this.home, 'host'), HOME_UNREADABLE)),
  );

  /** The pid of this home's keeper, relay or host. Null if it is not running. */
  async pidOf(processName: PartName): Promise<number | null> {
    return (await needed(() => holderOf(this.home, processName), HOME_UNREADABLE))?.pid ?? null;
  }

  /** Calls the relay as the user who runs the command. Null in a paired host's home. */
  async asPerson(): Promise<{ call: Call; me: Output<'me'>['me'] } | null> {
    const { transport, reply } = await this.relay();
    if (failed(reply)) throw new Unchecked(reply.retryable ? 'the relay does not answer' : 'the relay refuses you');
    return reply && { call: createCaller(transport), me: reply.me };
  }

  /** Calls the relay on behalf of an agent, as this home's host does. */
  async asAgent({ key }: HostedAgent): Promise<Call> {
    await this.asPerson();
    return createCaller(await this.#hostTransport(), { [AGENT_HEADER]: key.pubkey });
  }
}
