import type { Command } from 'commander';
import { type AskOptions, type PostedAsk, postAsk, resolveRecipient } from '../../client/ask.ts';
import type { WaitOptions, Wilco } from '../../client/wilco.ts';
import { resolveFileLeaseScope } from '../../home/file-lease-paths.ts';
import { type DeliveryView, isBad, isOpen, isPending } from '../../protocol/delivery.ts';
import { shortId } from '../../protocol/explain.ts';
import { normalizeHandle } from '../../protocol/handles.ts';
import { randomHex } from '../../protocol/keys.ts';
import type { MessageView } from '../../protocol/shapes.ts';
import { abortWhenAskQueued, ackResults, QUEUED_ASK_NOTE } from '../agent-waiting.ts';
import { EXIT_BAD_OUTCOME, EXIT_STILL_OPEN } from '../failure.ts';
import { type FileOptions, fileOption, uploadAttachments } from '../file-option.ts';
import { define } from '../help.ts';
import { durationParser, parseKeyOption, readMessageText, userError } from '../input.ts';
import { isJson, note, show, showProgress, warn } from '../output.ts';
import { keepTrying } from '../retry.ts';
import { ignoreNotFound, openSession, type Session } from '../session.ts';
import { StepFollower } from '../step-follower.ts';
import { createStopSignal } from '../stop-signal.ts';
import { reportChanges } from '../task-progress.ts';
import { deliveryStatusLines } from '../text/delivery-status.ts';
import { indent, localClock } from '../text/layout.ts';
import { fileLines } from '../text/messages.ts';
import { usesToken } from '../token-session.ts';

type Outcomes = Awaited<ReturnType<Wilco['wait']>>;

interface WaitFlags {
  timeout?: number;
  check?: boolean;
}

const CHECK_HELP = "then wait for the task's check too, and exit with 6 if it has failed";

/** Returns a listener that prints a delivery's status whenever its state or reason changes. */
function createProgressReporter(
  wilco: Wilco,
  shouldReport: (delivery: DeliveryView) => boolean,
): (deliveries: DeliveryView[]) => void {
  const reported = new Map<string, string>();
  return (deliveries) => {
    for (const delivery of deliveries.filter(shouldReport)) {
      const { id, state, reason, attempt } = delivery;
      const status = `${state} ${reason} ${attempt} ${delivery.circumstances.stuckOn?.id}`;
      const isRequeued = reported.has(id) && state === 'queued' && reason === null;
      if (reported.get(id) !== status && !isRequeued)
        showProgress([delivery], (safe) => deliveryStatusLines(safe, localClock(wilco.now())));
      reported.set(id, status);
    }
  };
}

/** Fetches the answers to show, and marks them as seen so that they leave the inbox. */
async function fetchAnswers(wilco: Wilco, deliveries: DeliveryView[], signal: AbortSignal): Promise<MessageView[]> {
  const answers: MessageView[] = [];
  for (const { to, answer: id } of deliveries) {
    if (id === null) continue;
    const answer = await keepTrying(() => wilco.call('messages.get', { id }), signal).catch(ignoreNotFound);
    if (answer) answers.push(answer);
    else warn(`${to} answered, but the answer was deleted or is in a channel that you cannot read.`);
  }
  // Showing the answer matters more than clearing the inbox, so a failure here is only a warning.
  const messages = answers.map(({ id }) => id);
  if (messages.length > 0 && !usesToken())
    await wilco.call('seen', { messages }).catch((error: Error) => warn(error.message));
  return answers;
}

/** An agent stops waiting once another ask is queued for it. Otherwise the two could wait for each other forever. */
async function waitForOutcomes(
  { wilco, host }: Session,
  id: string,
  options: WaitOptions & { signal: AbortSignal },
): Promise<Outcomes> {
  if (!host) return wilco.wait(id, options);
  const done = new AbortController();
  const queued = abortWhenAskQueued(host, done.signal);
  const signal = AbortSignal.any([options.signal, queued]);
  const found = await wilco.wait(id, { ...options, signal }).finally(() => done.abort());
  const isAwaited = ({ state, to }: DeliveryView): boolean => isOpen(state) && to === (options.to ?? to);
  if (queued.aborted && found.deliveries.some(isAwaited)) note(QUEUED_ASK_NOTE);
  return found;
}

/** A person at a terminal also sees the steps. An agent does not, although its shell may have a terminal too. */
async function waitAndShowSteps(
  session: Session,
  id: string,
  options: WaitOptions & { signal: AbortSignal },
): Promise<Outcomes> {
  if (session.host || usesToken() || !process.stderr.isTTY || isJson()) return waitForOutcomes(session, id, options);
  const steps = new StepFollower(session.wilco);
  const onChange = (deliveries: DeliveryView[]): void => {
    options.onChange?.(deliveries);
    // A quick turn may be over before `ask` first looks. `wait` does not replay what had ended before it started.
    steps.follow(deliveries.filter(({ to, state }) => (options.to === undefined ? isOpen(state) : to === options.to)));
  };
  try {
    const outcomes = await waitForOutcomes(session, id, { ...options, onChange });
    if (!options.signal.aborted) await steps.catchUp();
    return outcomes;
  } finally {
    steps.close();
  }
}

async function finishWaiting(
  session: Session,
  id: string,
  deliveries: DeliveryView[],
  options: { signal: AbortSignal; check?: boolean },
): Promise<void> {
  const { wilco, host } = session;
  if (host) await ackResults(wilco, deliveries).catch((error: Error) => warn(error.message));
  if (deliveries.some(isPending)) {
    const nextStep = host
      ? 'You will be woken with its outcome.'
      : `Run \`wilco wait ${shortId(id)}\` to keep waiting.`;
    note(`The ask is still open. ${nextStep} Run \`wilco cancel ${shortId(id)}\` to cancel it.`);
    process.exitCode = EXIT_STILL_OPEN;
    return;
  }
  if (deliveries.some(({ state, purpose }) => isBad(state) && purpose !== 'fyi')) process.exitCode = EXIT_BAD_OUTCOME;
  if (usesToken()) return;
  // The answer is printed, so a failure here must not change the exit code, unless the check was asked for.
  const reporting = reportChanges(session, deliveries, options);
  await (options.check ? reporting : reporting.catch((error: Error) => warn(error.message)));
}

async function post({ wilco, host }: Session, to: string, text: string, options: AskOptions): Promise<PostedAsk> {
  const { channel, replyTo, within, files, key = randomHex(16) } = options;
  const handle = normalizeHandle(to);
  if (usesToken()) return { ...(await wilco.send(`@${handle}`, text, { within, files, key })), to: handle };
  return host && channel === undefined && replyTo === undefined
    ? host.request({ type: 'ask', to, text, within, files, key })
    : postAsk(wilco, to, text, options);
}

async function ask(recipient: string, words: string[], options: AskOptions & FileOptions & WaitFlags): Promise<void> {
  const session = openSession();
  const { wilco } = session;
  const text = await readMessageText(words);
  const handle = await resolveRecipient(wilco, recipient, (paths) => resolveFileLeaseScope(session.host?.shell, paths));
  const files = await uploadAttachments(session, options);
  const { to, id, warnings } = await post(session, handle, text, { ...options, files });
  warn(...warnings);

  const signal = createStopSignal(options.timeout);
  const onChange = createProgressReporter(wilco, (delivery) => delivery.to === to && delivery.state !== 'answered');
  const { deliveries } = await keepTrying(() => waitAndShowSteps(session, id, { to, signal, onChange }), signal);
  const asked = deliveries.filter((delivery) => delivery.to === to);
  if (asked.length === 0) throw userError(`Message ${shortId(id)} does not ask ${to}. Was its --key used before?`);

  const [answer = null] = await fetchAnswers(wilco, asked, signal);
  show({ id, deliveries, answer }, (safe) => safe.answer?.text ?? []);
  if (answer) showProgress(answer, fileLines);
  await finishWaiting(session, id, asked, { signal, check: options.check });
}

async function wait(id: string, { timeout, check }: WaitFlags): Promise<void> {
  const session = openSession();
  const { wilco } = session;
  const signal = createStopSignal(timeout);
  const result = await waitAndShowSteps(session, id, {
    signal,
    onChange: createProgressReporter(wilco, ({ state }) => isOpen(state)),
  });
  show({ ...result, answers: await fetchAnswers(wilco, result.deliveries, signal) }, ({ deliveries, answers }) => {
    const lines = deliveries.flatMap((delivery) => [
      ...deliveryStatusLines([delivery], localClock(wilco.now())),
      ...answers
        .filter((answer) => answer.id === delivery.answer)
        .flatMap((answer) => [...indent(answer.text), ...indent(fileLines(answer))]),
    ]);
    return lines.length > 0 ? lines : 'That message does not ask anyone.';
  });
  await finishWaiting(session, result.id, result.deliveries, { signal, check });
}

export function register(program: Command): void {
  define(
    program,
    'ask <handle> <text...>',
    'ask an agent or a person, and print the answer',
    'ask doctor "How are things?"',
    'ask scout --channel dev --timeout 10m "Why is CI red?"',
    'ask scout - < failure.log',
  )
    .option('--channel <channel>', 'ask in this channel (default: a DM, or the current thread for an agent)')
    .option('--reply-to <id>', "continue this message's thread, so that the agent keeps its context")
    .option('--within <time>', 'let the ask expire if it is not answered within this time', durationParser('--within'))
    .option('--timeout <time>', 'stop waiting after this long; the ask stays open', durationParser('--timeout'))
    .option('--key <key>', 'an idempotency key: repeating the command with it does not ask again', parseKeyOption)
    .option('--check', CHECK_HELP)
    .addOption(fileOption())
    .action(ask);
  define(
    program,
    'wait <id>',
    'wait for the outcomes of a message, and print the answers',
    'wait 3fa2b1c4 --timeout 5m',
  )
    .option('--timeout <time>', 'stop waiting after this long', durationParser('--timeout'))
    .option('--check', CHECK_HELP)
    .action(wait);
}
