// The one place where a delivery's state is put into words, for notices, `why`, `send` and prompts alike.
import type { Circumstances, DeliveryView, Reason } from './delivery.ts';
import { DM_RULE } from './errors.ts';
import { formatSpan } from './time.ts';

export interface Explanation {
  /** Follows the recipient and the state: "@fizz held: its host went silent at 14:02". */
  cause: string;
  /** Follows "To mend it,". Null when nobody needs to do anything. */
  fix: string | null;
}

export interface Clock {
  now: number;
  /** A time as the reader's clock shows it. */
  format: (at: number) => string;
}

export type Explainable = Pick<
  DeliveryView,
  'id' | 'to' | 'purpose' | 'state' | 'reason' | 'attempt' | 'origin' | 'circumstances'
>;

export const shortId = (id: string): string => id.slice(0, 8);

type Case = Omit<Explainable, 'circumstances'> & Circumstances & { clock: Clock };

const say = (cause: string, fix: string | null = null): Explanation => ({ cause, fix });
const run = (verb: string, { id }: Case): string => `run \`wilco ${verb} ${shortId(id)}\``;
const ownerRuns = (verb: string, { owner, to }: Case): string => `${owner} can run \`wilco agents ${verb} ${to}\``;
const handOn = ({ id }: Case): string => `hand this to another agent: \`wilco retry ${shortId(id)} --to AGENT\``;
const withDetail = (cause: string, { detail }: Case): string => (detail ? `${cause}: ${detail}` : cause);
const quietFor = ({ clock, progressAt }: Case): string => formatSpan(clock.now - (progressAt ?? clock.now));
const seeError = (it: Case): string =>
  it.detail
    ? `fix that and ${run('retry', it)}`
    : `${it.owner} can see the error by \`wilco why ${shortId(it.id)}\`, then ${run('retry', it)}`;

function offline({ type, host, clock, owner, to }: Case): Explanation {
  if (type === 'outside' || !host) return say('it is not connected to the relay', `${owner} can start ${to}'s client`);
  const silence = host.silentSince === null ? 'has not started' : `went silent at ${clock.format(host.silentSince)}`;
  return say(`its host (${host.name}) is offline: it ${silence}`, `run \`wilco up\` on ${host.name}`);
}

function delegated({ waitsFor, stuckOn }: Case): Explanation {
  const cause =
    waitsFor.length > 0 ? `it is waiting for ${waitsFor.join(' and ')}` : 'it is reading the results of its own asks';
  if (!stuckOn) return say(cause);
  const { id, to, reason } = stuckOn;
  if (reason === 'budget')
    return say(`${cause}, but the chain has used up its budget`, `run \`wilco resume ${shortId(id)}\``);
  return say(
    `${cause}, but the ask for ${to} is stuck (${reason.replaceAll('_', ' ')})`,
    `see \`wilco why ${shortId(id)}\``,
  );
}

const reasons: Record<Reason, (it: Case) => Explanation> = {
  busy: ({ terminal }) =>
    say(terminal ? 'the chat is in a turn, and is told at its next step' : 'it is busy with earlier work'),
  retrying: (it) => say(withDetail(`attempt ${it.attempt} ended badly and will be repeated`, it)),
  offline,
  stopped: (it) => say('its owner has stopped it', ownerRuns('start', it)),
  crashed: (it) => say(withDetail('its runtime crashed or cannot start', it), ownerRuns('restart', it)),
  not_member: ({ channelName, to }) =>
    say(`it is not a member of #${channelName}`, `run \`wilco channels add ${shellWord(channelName)} ${to}\``),
  login: (it) => say(withDetail('its provider wants a new login', it), `${it.owner} must log its runtime in`),
  quota: (it) =>
    say(
      withDetail(`it has reached a usage limit${it.until ? ` and resumes at ${it.clock.format(it.until)}` : ''}`, it),
      `wait, or hand it to another agent: \`wilco retry ${shortId(it.id)} --to AGENT\``,
    ),
  autonomy: ({ terminal }) =>
    say('the chat is idle and cannot be woken', `type anything in ${terminal}; \`wilco doctor\` there says more`),
  budget: (it) =>
    say('this chain has used up its budget of asks between agents', `${it.origin} can ${run('resume', it)}`),
  delegated,
  restored: (it) =>
    say(
      'it was restored from a backup, and may have been done since',
      `${run('retry', it)} if it was not, or ${run('cancel', it)}`,
    ),
  approval: (it) =>
    it.terminal
      ? say(withDetail(`it is waiting for permission in ${it.terminal}`, it), `${it.owner} can answer the prompt there`)
      : say(withDetail(`it is waiting for ${it.owner}'s approval`, it), `${it.owner} can run \`wilco approvals\``),
  stalled: (it) => say(`it has shown no progress for ${quietFor(it)}`, `wait, or ${run('cancel', it)}`),
  not_allowed: (it) =>
    say(
      withDetail('it does not take work from this sender', it),
      it.hiddenFromOwner
        ? `ask in a channel that ${it.owner} can read, where ${it.owner} can let it run`
        : `${it.owner} can ${run('retry', it)} to let it run once`,
    ),
  edited: () => say('its client cannot read edits, and would have acted on the old text', 'send it as a new message'),
  queue_full: (it) => say('its queue is full', `${run('retry', it)} once it has caught up`),
  runtime_error: (it) => say(withDetail('its runtime failed', it), seeError(it)),
  attempts: (it) => say(withDetail('every attempt ended badly', it), seeError(it)),
  empty_answer: (it) =>
    say(
      it.terminal
        ? 'it read the message and, even when reminded, did not reply'
        : 'each of its turns ended with no answer',
      `ask in other words, or ${run('retry', it)}`,
    ),
  publish_refused: (it) =>
    say(
      withDetail('the relay refused its answer', it),
      it.detail?.startsWith(DM_RULE)
        ? `mention ${it.to} in a channel`
        : `lift the refusal and ${run('retry', it)}: the answer is kept`,
    ),
  host_died: (it) =>
    say(
      'its host died again and again during this turn, which may be what kills it',
      `see logs/keeper.log on its host, then ${run('retry', it)}`,
    ),
  unmentioned: () => say('an edit took the mention out'),
  left: (it) =>
    it.type === 'chat'
      ? say('the chat has ended', `resume it, or ${handOn(it)}`)
      : say('it has left the workspace', it.type !== 'person' && it.purpose === 'ask' ? handOn(it) : null),
  by_request: (it) => say(it.detail ?? 'it was cancelled on request'),
  handed_over: (it) => say(it.detail ?? 'it was handed to another agent'),
  deleted: () => say('the message was deleted'),
  cause_cancelled: () => say('the work that it was part of was cancelled'),
};

/** Channel names and paths are users' text, and must stay one word when a command is pasted into a shell. */
export const shellWord = (text: string): string =>
  /^[\w/][\w:./-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

function byState(it: Case): Explanation {
  switch (it.state) {
    case 'working':
      return say(`${it.tool ? `running ${it.tool}; ` : ''}last progress ${quietFor(it)} ago`);
    case 'offered':
      return say('it was shown the message and has not confirmed it');
    case 'answered':
      return say('the answer is posted');
    case 'acked':
      return say('seen, with nothing to say');
    default:
      if (it.purpose === 'fyi') return say("it rides the chat's next turn");
      return say(it.type === 'person' ? 'it is in their inbox' : 'it is next in line');
  }
}

/** Why a delivery stands as it does, and what would move it on. */
export function explain({ circumstances, ...delivery }: Explainable, clock: Clock): Explanation {
  const it: Case = { ...delivery, ...circumstances, clock };
  if (it.state === 'expired') {
    const was = it.reason ? ` (last reason: ${it.reason.replaceAll('_', ' ')})` : '';
    return say(`no answer came in time${was}`, run('retry', it));
  }
  if (it.reason === null) return byState(it);
  return Object.hasOwn(reasons, it.reason) ? reasons[it.reason as Reason](it) : say(it.reason);
}

/** What happens at a delivery's next deadline if nobody acts: "at 14:07 ada is told". */
export function explainNext(
  { next, circumstances }: Pick<DeliveryView, 'next' | 'circumstances'>,
  clock: Clock,
): string | null {
  if (!next) return null;
  const { tells } = circumstances;
  const what = {
    retry: 'it is tried again',
    delayed: 'a notice says that it is delayed',
    stall: 'it is marked as stalled, unless it shows progress',
    end_attempt: 'the attempt is ended, unless it shows progress',
    deny: 'the request is denied',
    escalate: `${tells.join(' and ')} ${tells.length > 1 ? 'are' : 'is'} told`,
    expire: 'it expires',
  }[next.what];
  return `at ${clock.format(next.at)} ${what}`;
}
