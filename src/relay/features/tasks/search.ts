// Finds the tasks that a caller may see and that pass a filter.
import { hasSeen, noneSeen, type SeenTasks, type TaskVersion } from '../../../ledger/seen-tasks.ts';
import type { Task } from '../../../ledger/tasks.ts';
import { readableChannels } from '../../../policy/read.ts';
import type { TaskFilter } from '../../../protocol/operations/task-lists.ts';
import { isFinishedState } from '../../../protocol/task-groups.ts';
import type { TaskState } from '../../../protocol/tasks.ts';
import type { FinishedRange, TaskQueries, TaskScope } from '../../../store/task-queries.ts';
import { findAgent, findMember } from '../../core/lookup.ts';
import type { Call } from '../../core/operation.ts';

const READ = { type: 'readAcrossChannels' } as const;

export const loadSeenTasks = ({ node, caller }: Call): Promise<SeenTasks> =>
  node.store.read(caller, { type: 'readOwn' }, ({ data }) => data.seenTasks.get(caller) ?? noneSeen(caller));

export class TaskSearch {
  readonly #call: Call;
  readonly #queries: TaskQueries;
  readonly #scope: TaskScope;
  readonly #states: TaskState[] | undefined;
  readonly #since: number;
  readonly #tokenChats: string[];

  constructor(call: Call, { agent, by, states, since = 0 }: TaskFilter) {
    const { node, caller } = call;
    const { directory } = node.store;
    const channels = readableChannels(directory, caller);
    this.#call = call;
    this.#queries = node.store.query(caller, READ).tasks;
    this.#scope = {
      channels: channels.map(({ id }) => id),
      owner: caller,
      agent: agent && findAgent(directory, agent).pubkey,
      by: by && findMember(directory, by).pubkey,
    };
    this.#states = states && [...new Set(states)];
    this.#since = since;
    this.#tokenChats = channels.flatMap(({ id, token }) => (token ? id : []));
  }

  /** A script has read its own answer, so a token's task that is simply done is news to nobody. */
  isSeen(seen: SeenTasks, task: TaskVersion & { state: TaskState; channel: string }): boolean {
    if (task.state === 'done' && this.#tokenChats.includes(task.channel)) return true;
    return isFinishedState(task.state) && hasSeen(seen, task);
  }

  /** An open task's state follows from its deliveries and is not stored, so its view must still pass this. */
  hasWantedState({ state }: { state: TaskState }): boolean {
    return this.#states?.includes(state) ?? true;
  }

  /** All of them, newest first. */
  async open(): Promise<Task[]> {
    return this.#states?.every(isFinishedState) ? [] : this.#queries.open(this.#scope);
  }

  /** Newest first. */
  async finished(limit: number, after?: TaskVersion): Promise<Task[]> {
    return this.#load(await this.#find({ limit, after }));
  }

  /** The finished tasks that the caller has not seen, newest first. */
  async unseen(seen: SeenTasks, limit: number): Promise<Task[]> {
    return this.#load(await this.#findUnseen(seen, limit, 'desc'));
  }

  async oldestUnseen(seen: SeenTasks): Promise<TaskVersion | undefined> {
    return (await this.#findUnseen(seen, 1, 'asc'))[0];
  }

  /** The newest finished tasks that the caller has seen. One that is far down among unseen ones may be left out. */
  async seen(seen: SeenTasks, limit: number): Promise<Task[]> {
    const times = Object.values(seen.later);
    const since = Math.max(this.#since, Math.min(...times));
    const [later, older, ofTokens] = await Promise.all([
      times.length > 0 ? this.#findOfPeople({ since, until: Math.max(...times), limit: limit + times.length }) : [],
      this.#findOfPeople({ until: seen.upTo, limit }),
      this.#tokenChats.length > 0 ? this.#find({ doneIn: { channels: this.#tokenChats, isWanted: true }, limit }) : [],
    ]);
    const found = [...later.filter((task) => hasSeen(seen, task)), ...older, ...ofTokens];
    return this.#load(found.sort((a, b) => b.updatedAt - a.updatedAt).slice(0, limit));
  }

  async #findUnseen(seen: SeenTasks, limit: number, order: 'asc' | 'desc'): Promise<TaskVersion[]> {
    const since = Math.max(this.#since, seen.upTo + 1);
    const found = await this.#findOfPeople({ since, order, limit: limit + Object.keys(seen.later).length });
    return found.filter((task) => !hasSeen(seen, task)).slice(0, limit);
  }

  /** The finished tasks that count as seen only once a person has marked them. */
  #findOfPeople(range: FinishedRange): Promise<TaskVersion[]> {
    return this.#find({ ...range, doneIn: { channels: this.#tokenChats, isWanted: false } });
  }

  async #find(range: FinishedRange): Promise<TaskVersion[]> {
    const states = this.#states?.filter(isFinishedState);
    return states?.length === 0 ? [] : this.#queries.finished(this.#scope, { since: this.#since, states, ...range });
  }

  #load(found: TaskVersion[]): Promise<Task[]> {
    const { node, caller } = this.#call;
    return node.store.read(caller, READ, ({ data }) => found.flatMap(({ id }) => data.tasks.get(id) ?? []));
  }
}
