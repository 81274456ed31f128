// What people do besides sending mentions: they see tasks through to a landing or a discard, and rotate their keys.
// Each record is made when its work begins, so work that never ends is in the history too.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Output, WilcoError } from '../src/client/index.ts';
import { discard, land } from '../src/client/tasks.ts';
import { findNextKey } from '../src/home/next-key.ts';
import { SECOND } from '../src/protocol/time.ts';
import { builderOf, type Person } from './config.ts';
import type { FaultInjector } from './fault-injector.ts';
import type { Command, Decision, TaskRecord } from './history.ts';
import { MAX_ASKS_PER_TASK, type PlannedRotation, type PlannedTask } from './plan.ts';
import type { Senders } from './senders.ts';
import { RETRY_DELAY_MS, type User } from './user.ts';
import type { DrillWorkspace } from './workspace.ts';

type TaskView = Output<'tasks.get'>;

const POLL_MS = SECOND / 2;
/** A landing or a rotation takes under a second, so few would meet a fault unless they waited for one. */
const FAULT_WAIT_MS = 4 * SECOND;
/** A refusal's cause may be a fault, such as a full disk, so a person does not take the first for an answer. */
const MAX_REFUSALS = 5;
const REFUSAL_PAUSE_MS = SECOND;
const MAX_RECHECKS = 3;

/** The host's notes that a turn's work is in no revision. The next turn puts it in one. */
const NOT_SAVED = /^(The work is still only in its worktree|This work cannot be reviewed|\[Wilco could not save)/m;

function beginCommand(person: Person): Command {
  return { agent: builderOf(person), from: Date.now(), to: Date.now(), outcome: 'unknown', errors: [] };
}

/** Tries until it is done or refused. Any error but a `conflict` leaves the outcome unknown. */
async function repeat(command: Command, attempt: () => Promise<unknown>): Promise<void> {
  for (let refusals = 0; command.outcome === 'unknown'; command.to = Date.now()) {
    try {
      await attempt();
      command.outcome = 'done';
    } catch (error) {
      if (!(error instanceof WilcoError)) throw error;
      command.errors.push(error.message);
      if (error.code !== 'conflict') await sleep(RETRY_DELAY_MS);
      else if (++refusals < MAX_REFUSALS) await sleep(REFUSAL_PAUSE_MS);
      else command.outcome = 'refused';
    }
  }
}

const getTask = (user: User, id: string): Promise<TaskView> => user.retry((client) => client.call('tasks.get', { id }));

/** A blocked task waits for a fault to be healed. */
async function waitUntilAtRest(user: User, id: string): Promise<TaskView> {
  for (;;) {
    await sleep(POLL_MS);
    const task = await getTask(user, id);
    if (task.state !== 'working' && task.state !== 'blocked') return task;
  }
}

/** Only what the person was told counts. If they asked again whenever a revision was missing, that would hide its loss. */
async function mustAskAgain(user: User, message: string): Promise<boolean> {
  const { deliveries } = await user.retry((client) => client.call('deliveries', { id: message }));
  const id = deliveries.find(({ purpose }) => purpose === 'ask')?.answer;
  return !id || NOT_SAVED.test((await user.retry((client) => client.call('messages.get', { id }))).text);
}

export class Owners {
  readonly tasks: TaskRecord[] = [];
  readonly rotations: Command[] = [];
  /** How many tasks and rotations have begun and not ended. */
  unfinished = 0;
  readonly #workspace: DrillWorkspace;
  readonly #senders: Senders;
  readonly #injector: FaultInjector;

  constructor(workspace: DrillWorkspace, senders: Senders, injector: FaultInjector) {
    this.#workspace = workspace;
    this.#senders = senders;
    this.#injector = injector;
  }

  async run(step: PlannedTask | PlannedRotation): Promise<void> {
    this.unfinished++;
    await ('rotates' in step ? this.#rotate(step.rotates) : this.#seeThrough(step));
    this.unfinished--;
  }

  async #seeThrough(plan: PlannedTask): Promise<void> {
    const user = this.#workspace.users[plan.owner];
    const record = await this.#ask(plan);
    const [branch] = (await getTask(user, record.id)).branches;
    // A fault can make a check, or the turn that should fix it, end badly.
    for (let rechecks = 0; branch && rechecks < MAX_RECHECKS; rechecks++) {
      if ((await getTask(user, record.id)).check?.status !== 'failed') break;
      await user.retry((client) => client.call('tasks.check', { branch: branch.id }));
      await waitUntilAtRest(user, record.id);
    }
    record.to = Date.now();
    if (branch) await this.#decide(plan, record);
  }

  async #ask({ firstJob, from, owner, channel, failsCheck }: PlannedTask): Promise<TaskRecord> {
    const { users, model } = this.#workspace;
    const agent = builderOf(owner);
    const send = (job: number) =>
      this.#senders.send({ job, from, route: [agent], channel, parentJob: job === firstJob ? null : firstJob });
    if (failsCheck) model.draftJobs.add(firstJob);
    const startedAt = Date.now();
    let { id } = await send(firstJob);
    const record: TaskRecord = { id, agent, jobs: [firstJob], from: startedAt, to: Date.now(), decision: null };
    this.tasks.push(record);
    for (;;) {
      await waitUntilAtRest(users[owner], record.id);
      if (record.jobs.length === MAX_ASKS_PER_TASK || !(await mustAskAgain(users[from], id))) return record;
      const job = firstJob + record.jobs.length;
      record.jobs.push(job);
      ({ id } = await send(job));
    }
  }

  async #decide({ owner, decision: type }: PlannedTask, record: TaskRecord): Promise<void> {
    const user = this.#workspace.users[owner];
    const revision = (await getTask(user, record.id)).revision as string;
    await this.#injector.waitForNext(builderOf(owner), FAULT_WAIT_MS);
    const decision: Decision = { ...beginCommand(owner), type, revision };
    record.decision = decision;
    // The command is sent again even if the task has landed meanwhile, as from a page that is out of date. The task is
    // fetched only for its host's key, which a rotation replaces.
    await repeat(decision, async () => {
      const task = await getTask(user, record.id);
      const branch = task.branches[0] as TaskView['branches'][number];
      await (type === 'land' ? land(user.client, task, branch, { revision }) : discard(user.client, task, branch));
    });
  }

  /** `wilco key rotate` replaces the key of the person's host too. */
  async #rotate(person: Person): Promise<void> {
    const user = this.#workspace.users[person];
    await this.#injector.waitForNext(builderOf(person), FAULT_WAIT_MS);
    const rotation = beginCommand(person);
    this.rotations.push(rotation);
    const oldKey = user.client.pubkey;
    await repeat(rotation, async () => {
      const { code, stderr } = await user.machine.run(['key', 'rotate']);
      user.reloadKey();
      const isFinished = code === 0 && !findNextKey(user.machine.home) && user.client.pubkey !== oldKey;
      if (!isFinished) throw new WilcoError('error', stderr.trim());
    });
  }
}
