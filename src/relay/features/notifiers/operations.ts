// The operations that manage a person's notifiers.
import { findAddressError, findUrlError } from '../../../notify/addresses.ts';
import { sendPush } from '../../../notify/send.ts';
import { newSigningSecret } from '../../../notify/webhook.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { digest } from '../../../protocol/event.ts';
import { shortId } from '../../../protocol/explain.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { limits } from '../../../protocol/limits.ts';
import type { NotifierTarget, Push } from '../../../protocol/notifiers.ts';
import type { NotifierView } from '../../../protocol/operations/notifiers.ts';
import type { Notifier } from '../../../store/notifier-records.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { notifiersOf, recordTry, removeNotifier, targetOf } from './queue.ts';

function notifierView({ data }: Transaction, { id, kind, url, withText, sentAt, error }: Notifier): NotifierView {
  const waiting = data.notifications.where('waiting_for', id).length;
  return { id, kind, origin: new URL(url).origin, withText, waiting, sentAt, error };
}

function findNotifier(tx: Transaction, caller: string, typed: string): Notifier {
  tx.authorize(caller, { type: 'notify', reachesPrivate: false });
  const wanted = typed.toLowerCase();
  const [found, ...others] = notifiersOf(tx, caller).filter(({ id, kind }) => id.startsWith(wanted) || kind === wanted);
  if (!found)
    throw new WilcoError('not_found', `You have no notifier "${typed}". Run \`wilco notify list\` to see yours.`);
  if (others.length === 0) return found;
  const ids = [found, ...others].map(({ id }) => shortId(id)).join(', ');
  throw new WilcoError('user_error', `"${typed}" could be any of ${ids}. Use the notifier's id instead.`);
}

/** Only gives early feedback. The check that matters runs at each connection. */
function checkAddress({ url: address, allowPrivate }: NotifierTarget): void {
  const url = new URL(address);
  const refusal =
    url.hostname === 'localhost' ? findAddressError(url, '::1', allowPrivate) : findUrlError(url, allowPrivate);
  if (refusal) throw refusal;
}

export const notifierHandlers: OperationHandlers<`notifiers.${'add' | 'list' | 'export' | 'test' | 'remove' | 'allow'}`> =
  {
    'notifiers.add'({ node, caller }, { kind, token, withText, allowPrivate, ...input }) {
      const { href: url, pathname } = new URL(input.url);
      if (token !== undefined && kind !== 'ntfy') throw new WilcoError('user_error', 'Only ntfy takes a token.');
      if (kind === 'ntfy' && pathname === '/')
        throw new WilcoError('user_error', 'An ntfy address must end in its topic, as in https://ntfy.sh/TOPIC.');
      node.rates.take('write', caller);
      const id = digest(`notifier:${caller}:${url}`);
      const newSecret = kind === 'webhook' ? newSigningSecret() : null;
      return node.store.write(caller, { type: 'notify', reachesPrivate: allowPrivate }, (tx) => {
        const mine = notifiersOf(tx, caller);
        const before = mine.find((notifier) => notifier.id === id);
        if (!before && mine.length >= limits.notifiers)
          throw new WilcoError(
            'user_error',
            `You have ${mine.length} notifiers, which is the limit. Run \`wilco notify remove\` to remove one.`,
          );
        // Keeps the old secret, so that a receiver that checks signatures keeps working.
        const signingSecret = newSecret && before?.kind === kind ? before.secret : newSecret;
        const target = { kind, url, secret: signingSecret ?? token ?? null, allowPrivate };
        checkAddress(targetOf(tx, target));
        const notifier = { ...target, id, person: caller, withText, createdAt: tx.now, sentAt: null, error: null };
        tx.data.notifiers.put(notifier);
        return { ...notifierView(tx, notifier), secret: signingSecret };
      });
    },

    'notifiers.list': ({ node, caller }) =>
      node.store.read(caller, { type: 'readOwn' }, (tx) =>
        notifiersOf(tx, caller).map((notifier) => notifierView(tx, notifier)),
      ),

    'notifiers.export': ({ node, caller }) =>
      node.store.read(caller, { type: 'readOwn' }, (tx) =>
        notifiersOf(tx, caller).map((notifier) => targetOf(tx, notifier)),
      ),

    async 'notifiers.test'({ node, caller }, input) {
      node.rates.take('write', caller);
      const { id, target } = await node.store.read(caller, { type: 'readOwn' }, (tx) => {
        const notifier = findNotifier(tx, caller, input.id);
        return { id: notifier.id, target: targetOf(tx, notifier) };
      });
      const line = `This is a test. Wilco will tell ${node.store.directory.nameOf(caller)} here when work needs them.`;
      const push: Push = { id: randomHex(12), type: 'test', line, link: node.addresses.url, count: 1, text: null };
      const error = await sendPush(target, push).then(
        () => null,
        (thrown: unknown) => thrown,
      );
      return node.store.write(caller, { type: 'notify', reachesPrivate: false }, (tx) => {
        recordTry(tx, id, error);
        // The notifier works again, so waiting notifications need not sit out their backoff.
        for (const notification of error ? [] : tx.data.notifications.where('waiting_for', id))
          if (notification.state === 'waiting' && notification.tries > 0)
            tx.data.notifications.put({ ...notification, dueAt: tx.now });
        return notifierView(tx, findNotifier(tx, caller, id));
      });
    },

    'notifiers.remove': ({ node, caller }, { id }) =>
      node.store.write(caller, { type: 'notify', reachesPrivate: false }, (tx) => {
        const view = notifierView(tx, findNotifier(tx, caller, id));
        removeNotifier(tx, view.id);
        return view;
      }),

    'notifiers.allow': ({ node, caller }, { url, allowed }) =>
      node.store.write(caller, { type: 'notify', reachesPrivate: true }, (tx) => {
        const { origin } = new URL(url);
        const { allowedOrigins } = tx.data;
        if (allowed) allowedOrigins.put({ id: digest(origin), origin });
        else allowedOrigins.remove(digest(origin));
        return { origins: allowedOrigins.where('state', 'allowed').map((it) => it.origin) };
      }),
  };
