import type { Command } from 'commander';
import { findAsk } from '../../client/answer.ts';
import type { SendOptions, Sent, Wilco } from '../../client/wilco.ts';
import { shortId } from '../../protocol/explain.ts';
import { type FileOptions, fileOption, readOptionalText, uploadAttachments } from '../file-option.ts';
import { define } from '../help.ts';
import { durationParser, parseKeyOption, readMessageText } from '../input.ts';
import { isJson, show, warn } from '../output.ts';
import { connect, openSession } from '../session.ts';
import { deliveryStatusLines } from '../text/delivery-status.ts';
import { localClock } from '../text/layout.ts';

function showWritten(wilco: Wilco, verb: string, sent: Sent): void {
  show(sent, ({ id, deliveries }) => [
    `${verb} ${shortId(id)}.`,
    ...deliveryStatusLines(deliveries, localClock(wilco.now())),
  ]);
  if (!isJson()) warn(...sent.warnings);
}

async function send(channel: string, words: string[], options: SendOptions & FileOptions): Promise<void> {
  const text = await readOptionalText(words, options);
  const session = openSession();
  const { wilco } = session;
  // Catch a mistyped channel before a long upload.
  if (options.file && !channel.startsWith('@')) await wilco.call('channels.get', { channel });
  // `send` creates the DM before it looks up the parent message, so a wrong id would leave an empty DM behind.
  if (options.replyTo && channel.startsWith('@')) {
    await wilco.call('messages.get', { id: options.replyTo });
    await wilco.call('channels.get', { channel });
  }
  showWritten(
    wilco,
    'Sent',
    await wilco.send(channel, text, { ...options, files: await uploadAttachments(session, options) }),
  );
}

async function reply(id: string, words: string[], options: FileOptions): Promise<void> {
  const text = await readOptionalText(words, options);
  const session = openSession();
  const { wilco } = session;
  const ask = await findAsk(wilco, id);
  showWritten(
    wilco,
    'Answered with',
    await wilco.answer(ask, text, { files: await uploadAttachments(session, options) }),
  );
}

async function edit(id: string, words: string[]): Promise<void> {
  const text = await readMessageText(words);
  const wilco = connect();
  showWritten(wilco, 'Edited', await wilco.edit(id, text));
}

async function remove(id: string): Promise<void> {
  const wilco = connect();
  showWritten(wilco, 'Deleted', await wilco.delete(id));
}

export function register(program: Command): void {
  define(
    program,
    'send <channel> [text...]',
    "post a message, and show each recipient's status",
    'send general "@scout why is CI red?"',
    'send general --reply-to 3fa2b1c4 "and on Linux?"',
    'send @bo - < notes.md',
    'send general --file error.png "@scout what is this?"',
  )
    .addOption(fileOption())
    .option('--reply-to <id>', 'post in the thread of this message')
    .option('--within <time>', 'let each ask expire if it is not answered within this time', durationParser('--within'))
    .option('--key <key>', 'an idempotency key: repeating the command with it returns the first result', parseKeyOption)
    .option('--now', "interrupt the agent's turn in this channel, and continue the turn with this text")
    .action(send);
  define(
    program,
    'reply <id> [text...]',
    'answer an ask that you received, and close it',
    'reply 3fa2b1c4 "It is green."',
  )
    .addOption(fileOption())
    .action(reply);
  define(
    program,
    'edit <id> <text...>',
    'edit a message; anyone newly mentioned is asked',
    'edit 3fa2b1c4 "@scout check CI"',
  ).action(edit);
  define(program, 'delete <id>', 'delete a message, and cancel its deliveries', 'delete 3fa2b1c4').action(remove);
}
