// Data that several checks need, each item loaded once. Nothing here waits long or changes anything.

import { Transport } from '../../client/transport.ts';
import { type HostedAgent, listAgentPubkeys, readAgent } from '../../home/agents.ts';
import type { ChatStatus } from '../../home/chat-messages.ts';
import { type ChatRecord, listChatSessions, readChat } from '../../home/chats.ts';
import type { Home, Workspace } from '../../home/home.ts';
import { sendChatCommand } from '../../home/host-link.ts';
import { readHostPath } from '../../home/host-path.ts';
import { homeIdentity, type Identity, isHostOnlyHome, readIdentity } from '../../home/identity.ts';
import { findLockHolder, type ProcessName } from '../../home/lock.ts';
import { readSettings, type Settings } from '../../home/settings.ts';
import type { WilcoError } from '../../protocol/errors.ts';
import { AGENT_HEADER } from '../../protocol/host-operations.ts';
import { API_PATH } from '../../protocol/http.ts';
import type { Input, OperationName, Output } from '../../protocol/operations/index.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Installation } from '../setup/inspect.ts';
import { CheckSkipped } from './check.ts';
import { getOrSkipCheck, isError, memoize, readAllValid, tryCatch } from './try-catch.ts';

export const REQUEST_TIMEOUT_MS = 5 * SECOND;

export type CallOperation = <Name extends OperationName>(name: Name, input: Input<Name>) => Promise<Output<Name>>;

const createCaller =
  (transport: Transport, headers = {}): CallOperation =>
  (name, input) =>
    transport.post(`${API_PATH}/${name}`, () => input, { headers, timeoutMs: REQUEST_TIMEOUT_MS });

export interface RelayProbe {
  transport: Transport;
  /** Null for a host, which is not a member and so cannot call `me`. */
  reply: Output<'me'> | null | WilcoError;
}

const HOME_UNREADABLE = 'a file of this home is missing or damaged';

export class CheckContext {
  readonly installation: Installation;
  readonly home: Home;

  constructor(installation: Installation) {
    this.installation = installation;
    this.home = installation.home;
  }

  /** Undefined if the relay comes from environment variables instead of the home. */
  readonly workspace = memoize(
    (): Promise<Workspace | undefined> => getOrSkipCheck(() => this.home.findWorkspace(), HOME_UNREADABLE),
  );

  readonly settings = memoize(
    (): Promise<Settings> =>
      getOrSkipCheck(() => readSettings(this.home, this.installation.env), 'the settings cannot be read'),
  );

  /** The person's identity, or the host's in a home that is only a paired host. */
  readonly identity = memoize(async (): Promise<Identity & { isHost: boolean }> => {
    const { home, env } = this.installation;
    const isHost = isHostOnlyHome(home);
    return { ...(isHost ? homeIdentity(home, 'host') : readIdentity(home, env)), isHost };
  });

  readonly relay = memoize(async (): Promise<RelayProbe> => {
    const identity = await getOrSkipCheck(this.identity, HOME_UNREADABLE);
    const transport = new Transport(identity);
    const probe = async (): Promise<Output<'me'> | null> =>
      identity.isHost ? transport.signIn(REQUEST_TIMEOUT_MS).then(() => null) : createCaller(transport)('me', {});
    return { transport, reply: await tryCatch(probe) };
  });

  /** The agents that have a file in this home, sorted by name. */
  readonly agents = memoize(async (): Promise<HostedAgent[]> => {
    const agents = await readAllValid(listAgentPubkeys(this.home), (pubkey) => readAgent(this.home, pubkey));
    return agents.sort((a, b) => a.name.localeCompare(b.name));
  });

  /** The chats that this home's files say are present, oldest first. */
  readonly chats = memoize(async (): Promise<ChatRecord[]> => {
    const chats = await readAllValid(listChatSessions(this.home, 'present'), (id) =>
      readChat(this.home, 'present', id),
    );
    return chats.sort((a, b) => a.joinedAt - b.joinedAt);
  });

  /** The chats as the host sees them. An error here also shows that the host does not answer. */
  readonly chatStatuses = memoize(
    (): Promise<ChatStatus[] | WilcoError> =>
      tryCatch(() => sendChatCommand(this.home, { type: 'list' }, REQUEST_TIMEOUT_MS)),
  );

  /** The user's hosted and outside agents, as the relay sees them. In a paired host's home, that host's agents. */
  readonly ownAgents = memoize(async (): Promise<AgentView[]> => {
    const person = await this.asPerson();
    if (person) {
      const all = await person.call('agents.list', {});
      return all.filter(({ owner, type }) => owner === person.me.name && type !== 'chat');
    }
    const host = await this.hostKey();
    for (const agent of await this.agents()) {
      const all = await tryCatch(async () => (await this.asAgent(agent))('agents.list', {}));
      if (!isError(all))
        return all.filter(({ type, hosts }) => type === 'hosted' && hosts.some((it) => it.pubkey === host));
      if (all.retryable) throw all;
    }
    return [];
  });

  /** The environment that agents inherit. A host that runs as a service may have a far shorter PATH than this shell. */
  readonly hostEnvironment = memoize(async (): Promise<NodeJS.ProcessEnv> => {
    const PATH = (await this.pidOf('host')) === null ? undefined : readHostPath(this.home);
    return { ...(this.installation.env ?? process.env), ...(PATH !== undefined && { PATH }) };
  });

  readonly hostKey = memoize(
    (): Promise<string | undefined> => getOrSkipCheck(() => this.home.findKey('host')?.pubkey, HOME_UNREADABLE),
  );

  readonly #hostTransport = memoize(
    async (): Promise<Transport> =>
      new Transport(await getOrSkipCheck(() => homeIdentity(this.home, 'host'), HOME_UNREADABLE)),
  );

  /** The pid of this home's keeper, relay or host. Null if it is not running. */
  async pidOf(processName: ProcessName): Promise<number | null> {
    return (await getOrSkipCheck(() => findLockHolder(this.home, processName), HOME_UNREADABLE))?.pid ?? null;
  }

  /** Calls the relay as the user who runs the command. Null in a paired host's home. */
  async asPerson(): Promise<{ call: CallOperation; me: Output<'me'>['me'] } | null> {
    const { transport, reply } = await this.relay();
    if (isError(reply)) throw new CheckSkipped(reply.retryable ? 'the relay does not answer' : 'the relay refuses you');
    return reply && { call: createCaller(transport), me: reply.me };
  }

  /** Calls the relay on behalf of an agent, as this home's host does. */
  async asAgent({ key }: HostedAgent): Promise<CallOperation> {
    await this.asPerson();
    return createCaller(await this.#hostTransport(), { [AGENT_HEADER]: key.pubkey });
  }
}
