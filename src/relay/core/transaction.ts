// The context of one write or read.

import { workUnderWay } from '../../ledger/external.ts';
import { Ledger } from '../../ledger/ledger.ts';
import type { DeliveryChange, Notice } from '../../ledger/notices.ts';
import type { Act } from '../../policy/act.ts';
import { checkExternalAct } from '../../policy/external.ts';
import { gate } from '../../policy/gate.ts';
import { notARelayMember } from '../../policy/refusals.ts';
import type { AuditChange, Party } from '../../protocol/audit.ts';
import type { Channel, Directory, Identity, Member } from '../../protocol/directory.ts';
import { Refusal } from '../../protocol/errors.ts';
import { digest, eventId, type NostrEvent, type Tag, type Template, tagValue } from '../../protocol/event.ts';
import { isAddressable, isReplaceable, Kind } from '../../protocol/kinds.ts';
import { type Timers, toSeconds } from '../../protocol/time.ts';
import type { LogEntry } from '../../store/log-entry.ts';
import type { NewLogEntry, UnitOfWork } from '../../store/unit-of-work.ts';
import type { KindTable } from './handler.ts';
import { ledgerStore } from './ledger-store.ts';

export type Placement = Omit<NewLogEntry, 'event'>;

/**
 * The address of a replaceable event, or null. Only the newest event at an address is kept (NIP-01). Each key keeps its
 * own profile and lists, so that Nostr clients can still name the author of an old event.
 */
export function addressOf(directory: Directory, event: Pick<NostrEvent, 'kind' | 'pubkey' | 'tags'>): string | null {
  const { kind, pubkey } = event;
  if (isReplaceable(kind)) return digest(`${kind}:${pubkey}:`);
  return isAddressable(kind) ? digest(`${kind}:${directory.accountOf(pubkey)}:${tagValue(event, 'd') ?? ''}`) : null;
}

/** The tags of the relay's events that name a member. */
const MEMBER_TAGS = new Set(['p', 'P', 'member', 'buzz:workflow-owner', 'buzz:workflow-mention']);

/** Records what follows from changes to deliveries, in the transaction that makes them. */
export type LedgerListener = (tx: Transaction, flushed: { changes: DeliveryChange[]; notices: Notice[] }) => void;

export interface TransactionOptions {
  /** The relay's public key. */
  pubkey: string;
  timers: Timers;
  /** A secret that only the holder of the relay's key can derive. */
  secretFor(purpose: string): string;
  kinds: KindTable;
  ledgerListeners: LedgerListener[];
}

/** What one write or read works with: the records, the ledger over them, the gate, and the relay's own events. */
export class Transaction {
  readonly data: UnitOfWork;
  readonly ledger: Ledger;
  /** The relay's public key. */
  readonly relay: string;
  readonly timers: Timers;
  readonly secretFor: TransactionOptions['secretFor'];
  readonly kinds: KindTable;
  /** The changes to deliveries that have been flushed. */
  readonly changes: DeliveryChange[] = [];
  /** The host that makes this write. It needs no hint, since it reads the reply. */
  callingHost: string | null = null;
  /** The last key that the gate allowed to act. It is not notified of its own act. */
  actor: string | null = null;
  readonly #listeners: LedgerListener[];

  constructor(data: UnitOfWork, options: TransactionOptions) {
    this.data = data;
    this.ledger = new Ledger(ledgerStore(data), data.now, options.timers);
    this.relay = options.pubkey;
    this.timers = options.timers;
    this.secretFor = options.secretFor;
    this.kinds = options.kinds;
    this.#listeners = options.ledgerListeners;
  }

  get directory(): Directory {
    return this.data.directory;
  }

  get now(): number {
    return this.data.now;
  }

  /** Throws if the gate refuses the act, or if the actor is doing external work that may not include it. */
  authorize(actor: string, act: Act): void {
    const refusal =
      gate(this.directory, actor, act) ?? checkExternalAct(act, () => workUnderWay(this.ledger.store, actor));
    if (refusal) throw refusal;
    this.actor = actor;
  }

  /**
   * Finishes the ledger's work and calls the listeners. Every write ends with this; call it sooner to see the result.
   */
  flushLedger(): void {
    const flushed = this.ledger.flush();
    for (const change of flushed.changes) this.changes.push(change);
    for (const listener of this.#listeners) listener(this, flushed);
  }

  member(pubkey: string): Member {
    const member = this.directory.member(pubkey);
    if (!member) throw notARelayMember();
    return member;
  }

  channel(id: string): Channel {
    const channel = this.directory.channel(id);
    if (!channel) throw new Refusal('invalid', 'channel not found');
    return channel;
  }

  putIdentity(identity: Identity): void {
    // A member with this key could sign notices and workflows' messages.
    if (identity.pubkey === this.relay && !identity.removed)
      throw new Refusal('restricted', "that is the workspace's own key", 'Use a new key.');
    if (!this.directory.identities.has(identity.pubkey) && this.directory.isKnownKey(identity.pubkey))
      throw new Refusal('restricted', "that key is, or was, a person's key or recovery key", 'Use a new key.');
    this.data.directory = this.directory.withIdentity(identity);
  }

  putChannel(channel: Channel): void {
    this.data.directory = this.directory.withChannel(channel);
  }

  /** Adds an entry to the audit trail. Call it only if something has changed, so that a repeated request adds none. */
  audit(change: AuditChange): void {
    this.data.audit(change);
  }

  /** A key with its present name, for the audit trail. */
  party(pubkey: string): Party {
    return { name: this.directory.identities.get(pubkey)?.name ?? pubkey, pubkey };
  }

  /** Posts a message from the relay that starts a thread. */
  postNotice(channel: string, code: string, content: string, tags: Tag[] = []): void {
    const event = this.unsignedEvent({
      kind: Kind.message,
      tags: [['h', channel], ['notice', code], ...tags],
      content,
    });
    this.data.append({ event, channel, thread: event.id });
  }

  /** Adds one of the relay's own events to the log, replacing any earlier event at its address. */
  appendRelayEvent({ kind, tags, content }: Template, placement: Placement = {}): LogEntry {
    const address = addressOf(this.directory, { kind, tags, pubkey: this.relay });
    const [previous] = address ? this.data.events.where('address', address) : [];
    if (previous) this.data.erase(previous);
    // Clients keep the newer of two versions, so each version must be at least a second later than the last. Events
    // with no address get a `seq` tag, because two of them could otherwise have the same id.
    const event = address
      ? this.unsignedEvent({ kind, tags, content }, (previous?.event.created_at ?? 0) + 1)
      : this.unsignedEvent({ kind, tags: [...tags, ['seq', String(this.data.head + 1)]], content });
    return this.data.append({ ...placement, event, address });
  }

  /** Tells a host that there is something for it to fetch. One hint per batch is enough. */
  hintHost(host: string): void {
    if (host === this.callingHost || this.data.hints.some(({ audience }) => audience === host)) return;
    const event = this.unsignedEvent({ kind: Kind.workHint, tags: [['p', host]], content: String(this.data.head) });
    this.data.hint({ event, channel: null, audience: host });
  }

  /** Creates an event from the relay, without its signature. It names people by the keys that their clients have now. */
  unsignedEvent(template: Template, notBefore = 0): NostrEvent {
    const tags = template.tags.map((tag) => {
      const [name = '', value] = tag;
      return value && MEMBER_TAGS.has(name) ? tag.with(1, this.directory.currentKey(value)) : tag;
    });
    const fields = { pubkey: this.relay, created_at: Math.max(toSeconds(this.now), notBefore), ...template, tags };
    return { id: eventId(fields), ...fields, sig: '' };
  }
}
