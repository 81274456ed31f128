// Kinds that Buzz's clients store here, and that the relay keeps without acting on them.
import type { Act } from '../../../policy/act.ts';
import { ADDRESSED_KINDS, PERSONAL_KINDS } from '../../../policy/read.ts';
import { tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { channelOf, type KindHandler, type KindHandlers, pubkeyOf } from '../../core/handler.ts';

const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

const CHANNEL_KINDS = [9009, 40002, ...range(40004, 40008), 40100, ...range(45001, 45003)];
const GIT_KINDS = [...range(1617, 1621), ...range(1630, 1633), 30617, 30618];
const LIST_KINDS = [10000, 10001, 10002, 10003, 10009, 10030, 30000, 30003, 30030];
const GLOBAL_KINDS = [1, 3, 30023, 30078, ...range(30175, 30178), 30315, ...GIT_KINDS, ...LIST_KINDS];
const PRIVATE_KINDS = [Kind.giftWrap, Kind.agentMetrics];

const storePlain: KindHandler = ({ tx, event, actor, saveEvent }) => {
  const inChannel = CHANNEL_KINDS.includes(event.kind) || tagValue(event, 'h') !== undefined;
  const channel = inChannel ? channelOf(event) : null;
  return {
    act: channel === null ? { type: 'publishOutsideChannel' } : { type: 'post', channel },
    apply() {
      if (PERSONAL_KINDS.includes(event.kind)) saveEvent({ audience: actor });
      else tx.data.index(saveEvent({ channel }).seq, event.content);
      return undefined;
    },
  };
};

/** These kinds are private, so without this check agents could use them to get around the DM rule. */
const storeAddressed: KindHandler = ({ tx, event, saveEvent }) => {
  const audience = pubkeyOf(tx.directory, event);
  const act: Act =
    event.kind === Kind.giftWrap
      ? { type: 'openDm', others: [audience] }
      : { type: 'ownerPrivate', others: [audience] };
  return { act, apply: () => void saveEvent({ audience }) };
};

export const buzzKinds: KindHandlers = Object.fromEntries(
  [...CHANNEL_KINDS, ...GLOBAL_KINDS, ...PERSONAL_KINDS, ...PRIVATE_KINDS].map((kind) => [
    kind,
    ADDRESSED_KINDS.includes(kind) ? storeAddressed : storePlain,
  ]),
);
