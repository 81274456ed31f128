// Explains a delivery's state in plain text. Notices, `why`, `send` and prompts all use this.
import { AUTOMATIC_WORDS } from './automatic-text.ts';
import { explainResetRefusal } from './confirmation.ts';
import type { Circumstances, DeliveryView, Reason } from './delivery.ts';
import { isMarkedRemoved, withDisplayNames } from './display-names.ts';
import type { AutomaticType } from './tasks.ts';
import { formatSpan } from './time.ts';

/** Follows the agent's name. Only the owner is told the host, so for others it is null. */
export const wantsToConnect = (host: string | null): string => `wants to connect to ${host ?? 'a new host'}`;

export interface Explanation {
  /** A clause that follows the recipient and the state: "@fizz held: fizz's host (laptop) has not started". */
  cause: string;
  /** A full sentence that says what to do. Null when nobody needs to do anything. */
  fix: string | null;
}

export interface Clock {
  now: number;
  /** A time as the reader's clock shows it. */
  format: (at: number) => string;
}

export type Explainable = Pick<
  DeliveryView,
  'id' | 'to' | 'purpose' | 'state' | 'reason' | 'attempt' | 'origin' | 'circumstances' | 'automatic'
>;

export const shortId = (id: string): string => id.slice(0, 8);

type ExplainContext = Omit<Explainable, 'circumstances'> & Circumstances & { clock: Clock };

const say = (cause: string, fix: string | null = null): Explanation => ({ cause, fix });

/** An instruction for the viewer, or a statement of who else can do it. */
const byWhom = (who: string | null, { viewer }: ExplainContext, action: string): string =>
  who === null || who === viewer ? `${action.charAt(0).toUpperCase()}${action.slice(1)}.` : `${who} can ${action}.`;

const command = (verb: string, { id }: Pick<ExplainContext, 'id'>): string => `\`wilco ${verb} ${shortId(id)}\``;
const ownerRuns = (verb: string, it: ExplainContext): string =>
  byWhom(it.owner, it, `run \`wilco agents ${verb} ${it.to}\``);
const handOver = ({ id, automatic }: ExplainContext): string =>
  automatic
    ? `${command('cancel', { id })} to go without the ${AUTOMATIC_WORDS[automatic].name}`
    : `\`wilco retry ${shortId(id)} --to AGENT\` to give this to another agent`;
const withDetail = (cause: string, { detail }: ExplainContext): string => (detail ? `${cause}: ${detail}` : cause);
const quietFor = ({ clock, progressAt }: ExplainContext): string => formatSpan(clock.now - (progressAt ?? clock.now));

const seeError = (it: ExplainContext): string =>
  it.detail
    ? `Fix that, then run ${command('retry', it)}.`
    : byWhom(it.owner, it, `run ${command('why', it)} to see the error, then ${command('retry', it)}`);

function offline(it: ExplainContext): Explanation {
  const { type, host, clock, owner, to } = it;
  if (type === 'outside' || !host)
    return say(`${to} is not connected to the relay`, byWhom(owner, it, `start ${to}'s client`));
  const since =
    host.silentSince === null ? 'has not started' : `has been offline since ${clock.format(host.silentSince)}`;
  return say(`${to}'s host (${host.name}) ${since}`, `Run \`wilco up\` on ${host.name}.`);
}

function delegated({ to, waitsFor, stuckOn }: ExplainContext): Explanation {
  const cause =
    waitsFor.length > 0 ? `${to} is waiting for ${waitsFor.join(' and ')}` : `${to} is reading the results of its asks`;
  if (!stuckOn) return say(cause);
  if (stuckOn.reason === 'question')
    return say(
      `${cause}, and ${stuckOn.to} has a question`,
      `Run ${command('why', stuckOn)} to see who can answer it.`,
    );
  if (stuckOn.reason === 'budget')
    return say(
      `${cause}, but the chain has used up its budget`,
      `Run ${command('resume', stuckOn)} to let it continue.`,
    );
  return say(
    `${cause}, but the ask for ${stuckOn.to} is stuck (${stuckOn.reason.replaceAll('_', ' ')})`,
    `Run ${command('why', stuckOn)} to see why.`,
  );
}

function approval(it: ExplainContext): Explanation {
  const { to, owner, viewer, terminal } = it;
  if (terminal)
    return say(
      withDetail(`${to} is waiting for permission in ${terminal}`, it),
      byWhom(owner, it, 'answer the prompt there'),
    );
  const waiting = `is waiting for ${owner === viewer ? 'your' : `${owner}'s`} approval`;
  const cause =
    it.approvalKind === 'network'
      ? `${to} ${wantsToConnect(it.detail)}, and ${waiting}`
      : withDetail(`${to} ${waiting}`, it);
  return say(cause, byWhom(owner, it, 'run `wilco approvals` to decide'));
}

function crashed(it: ExplainContext): Explanation {
  const { to, owner, detail, host } = it;
  if (!it.sandboxFailed)
    return say(withDetail(`${to}'s runtime crashed or cannot start`, it), ownerRuns('restart', it));
  const first = detail ? 'fix that' : `run \`wilco doctor\` on ${host?.name ?? 'its host'} and follow its steps`;
  return say(
    detail ? `${to} cannot work. ${detail}` : `${to} runs only in a sandbox, and that cannot start`,
    byWhom(owner, it, `${first}, then run \`wilco agents restart ${to}\``),
  );
}

function notAllowed(it: ExplainContext): Explanation {
  const { to, owner, sandboxRefusal, resetRefusal, refusedToken } = it;
  if (resetRefusal) {
    const { cause, fix } = explainResetRefusal(resetRefusal, to, owner);
    return say(cause, byWhom(owner, it, `${fix}, then ${command('retry', it)}`));
  }
  if (refusedToken)
    return say(`this work began with ${refusedToken}, which may not ask ${to}`, `Make a token that names ${to} too.`);
  const cause = sandboxRefusal
    ? `${to} has no sandbox and --allow all, so it takes no work from a sandboxed agent (${sandboxRefusal.askers.join(', ')}) that its --respond-to does not name`
    : withDetail(`${to} does not accept work from this sender`, it);
  if (it.hiddenFromOwner) return say(cause, `Ask in a channel that ${owner} can read, so that ${owner} can allow it.`);
  const always = sandboxRefusal?.respondTo
    ? `, or \`wilco agents edit ${to} --respond-to ${sandboxRefusal.respondTo.join(',')}\` to allow it from now on`
    : '';
  return say(cause, byWhom(owner, it, `run ${command('retry', it)} to allow it once${always}`));
}

function question({ to, viewer, answerers = [] }: ExplainContext): Explanation {
  const who = answerers.join(' or ') || 'its owner';
  return viewer !== null && answerers.includes(viewer)
    ? say(`${to} is waiting for your answer`, 'Run `wilco questions` to see the question and answer it.')
    : say(
        `${to} is waiting for an answer from ${who}`,
        `${who} can answer in the web app, or run \`wilco questions\`.`,
      );
}

function busy(it: ExplainContext): Explanation {
  const { to, owner, viewer, terminal, blockedBy } = it;
  if (terminal) return say('the chat is in a turn, and will be told at its next step');
  const cause = `${to} is busy with earlier work`;
  if (blockedBy === 'question') return say(`${cause}, which waits for the answer to a question`);
  if (blockedBy !== 'approval') return say(cause);
  return say(
    `${cause}, which waits for ${owner === viewer ? 'your' : `${owner}'s`} approval`,
    byWhom(owner, it, 'run `wilco approvals` to decide'),
  );
}

function working(it: ExplainContext): Explanation {
  const denial = it.deniedBy ? `its request was denied by ${it.deniedBy}; ` : '';
  return say(`${it.tool ? `running ${it.tool}; ` : denial}last progress ${quietFor(it)} ago`);
}

const adviseOnRemoved = (it: ExplainContext): string | null =>
  it.type !== 'person' && it.purpose === 'ask' ? `Run ${handOver(it)}.` : null;

function left(it: ExplainContext): Explanation {
  if (it.type === 'chat') return say('the chat has ended', `Resume the chat, or run ${handOver(it)}.`);
  return say(`${it.to} has left the workspace`, adviseOnRemoved(it));
}

const reasons: Record<Reason, (it: ExplainContext) => Explanation> = {
  busy,
  retrying: (it) => say(withDetail(`attempt ${it.attempt} failed and will be repeated`, it)),
  offline,
  stopped: (it) => say(`${it.to} was stopped by its owner`, ownerRuns('start', it)),
  crashed,
  not_member: ({ channelName, to }) =>
    say(`${to} is not a member of #${channelName}`, `Run \`wilco channels add ${shellQuote(channelName)} ${to}\`.`),
  login: (it) =>
    say(
      withDetail(`${it.to}'s model provider needs a new login`, it),
      byWhom(it.owner, it, 'log the runtime in again'),
    ),
  quota: (it) =>
    say(
      withDetail(
        `${it.to} has reached a usage limit${it.until ? ` and resumes at ${it.clock.format(it.until)}` : ''}`,
        it,
      ),
      `Wait, or run ${handOver(it)}.`,
    ),
  autonomy: ({ terminal }) =>
    say(
      'the chat is idle and cannot be woken',
      `Type anything in ${terminal}. For details, run \`wilco doctor\` there.`,
    ),
  budget: (it) =>
    say(
      it.automatic === 'feedback'
        ? 'this chain has used up its budget of turns that no person asked for'
        : 'this chain has used up its budget of asks between agents',
      byWhom(it.origin, it, `run ${command('resume', it)} to let it continue`),
    ),
  delegated,
  restored: (it) =>
    say(
      'the workspace was restored from a backup, and this work may have been done since',
      `Run ${command('retry', it)} if it was not, or ${command('cancel', it)} if it was.`,
    ),
  approval,
  question,
  stalled: (it) => say(`${it.to} has shown no progress for ${quietFor(it)}`, `Wait, or run ${command('cancel', it)}.`),
  not_allowed: notAllowed,
  edited: ({ to }) =>
    say(`${to}'s client cannot read edits, and would have acted on the old text`, 'Send it as a new message.'),
  queue_full: (it) => say(`${it.to}'s queue is full`, `Run ${command('retry', it)} once ${it.to} has caught up.`),
  runtime_error: (it) => say(withDetail(`${it.to}'s runtime failed`, it), seeError(it)),
  attempts: (it) => say(withDetail('every attempt failed', it), seeError(it)),
  empty_answer: (it) =>
    say(
      it.terminal
        ? `${it.to} read the message and did not reply, even when reminded`
        : `each of ${it.to}'s turns ended with no answer`,
      `Ask in other words, or run ${command('retry', it)}.`,
    ),
  publish_refused: (it) =>
    say(
      withDetail(`the relay refused ${it.to}'s answer`, it),
      it.refusalReason === 'dm_rule'
        ? `Mention ${it.to} in a channel instead.`
        : `The answer is kept: fix the cause, then run ${command('retry', it)} to post it.`,
    ),
  host_died: (it) =>
    say(
      `${it.to}'s host died several times during this turn, so the turn may be the cause`,
      `Check logs/keeper.log on the host, then run ${command('retry', it)}.`,
    ),
  damaged: () => say("its record in the relay's database is damaged", 'Send the message again.'),
  unmentioned: () => say('an edit removed the mention'),
  left,
  by_request: (it) => say(it.detail ?? 'someone cancelled it'),
  handed_over: (it) => say(it.detail ?? 'the ask was handed to another agent'),
  deleted: () => say('the message was deleted'),
  cause_cancelled: () => say('the work that this was part of was cancelled'),
};

/** Channel names and paths are user input, and must stay one argument when a command is pasted into a shell. */
export const shellQuote = (text: string): string =>
  /^[\w/][\w:./-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

function automaticByState(type: AutomaticType, { state, to }: ExplainContext): Explanation {
  const { name, work, answered } = AUTOMATIC_WORDS[type];
  if (state === 'answered') return say(answered(to));
  return say(state === 'acked' ? `the ${work} has ended` : `the ${name} is next in line`);
}

function byState(it: ExplainContext): Explanation {
  if (it.automatic && it.state !== 'working') return automaticByState(it.automatic, it);
  switch (it.state) {
    case 'working':
      return working(it);
    case 'offered':
      return say(`${it.to} was shown the message and has not confirmed it`);
    case 'answered':
      return say('the answer is posted');
    case 'acked':
      return say('seen, with nothing to say');
    default:
      if (it.purpose === 'fyi') return say('the chat will see the message in its next turn');
      return say(`the message is ${it.type === 'person' ? `in ${it.to}'s inbox` : 'next in line'}`);
  }
}

function byStateAndReason(it: ExplainContext): Explanation {
  if (it.state === 'expired') {
    const was = it.reason ? ` (last reason: ${it.reason.replaceAll('_', ' ')})` : '';
    return say(
      `${it.automatic ? `the ${AUTOMATIC_WORDS[it.automatic].work} did not finish` : 'no answer came'} in time${was}`,
      `Run ${command('retry', it)} to try again.`,
    );
  }
  if (it.reason === null) return byState(it);
  return Object.hasOwn(reasons, it.reason) ? reasons[it.reason as Reason](it) : say(it.reason);
}

/** Why a delivery is in its state, and what to do about it. */
export function explain({ circumstances, ...delivery }: Explainable, clock: Clock): Explanation {
  const it: ExplainContext = { ...delivery, ...circumstances, clock };
  const { cause, fix } = byStateAndReason(it);
  // Advice about a removed recipient cannot work, and its handle may be someone else's by now.
  return say(cause, fix && isMarkedRemoved(withDisplayNames(delivery).to) ? adviseOnRemoved(it) : fix);
}

/** What happens at a delivery's next deadline if nobody acts: "at 14:07 ada is told". */
export function explainNext(
  { next, circumstances }: Pick<DeliveryView, 'next' | 'circumstances'>,
  clock: Clock,
): string | null {
  if (!next) return null;
  const { tells, answerers } = circumstances;
  const what = {
    retry: 'the next attempt starts',
    delayed: 'a notice reports the delay',
    stall: 'the turn is marked as stalled, unless it shows progress',
    end_attempt: 'the attempt is ended, unless it shows progress',
    deny: answerers ? 'the question is skipped' : 'the request is denied',
    escalate: `${tells.join(' and ')} ${tells.length > 1 ? 'are' : 'is'} told`,
    expire: 'the delivery expires',
  }[next.what];
  return `at ${clock.format(next.at)} ${what}`;
}
