const KiB = 1024;

/** The fixed limits. Limits that an owner can change are settings. */
export const limits = {
  /** The unlisted channels that one member's clients can follow without joining them. */
  followedChannels: 100,
  /** Unread messages and mentions are counted up to this, in each channel. */
  unreadCount: 100,
  /** For each account. A recovery code still works beyond it. */
  keyChangesPerDay: 50,
  /** Those that work at one time: the newest, and the replaced ones that have not expired. */
  recoveryCodes: 10,
  frameBytes: 512 * KiB,
  /** In one frame or body. Each invalid value produces a validation issue, and too many issues overflow the stack. */
  jsonValues: 50_000,
  /** Much deeper values overflow the stack when they are serialized again. */
  jsonDepth: 100,
  contentBytes: 256 * KiB,
  tags: 2000,
  tagValueLength: 4 * KiB,
  mentions: 50,
  /** The asks of one chain that wait for a person to give it a new budget. */
  heldAsks: 200,
  /** A person's agents together hold as many open asks as this many full queues. */
  queuesPerPerson: 10,
  /** Of one message, signed by one key. The same number of reactions, including those that were removed again. */
  edits: 2000,
  /** On one event, by one member; and by a person and their agents together. */
  reactions: 50,
  reactionsPerPerson: 200,
  reactionLength: 64,
  /** As JSON. A post is loaded with all its reactions. */
  reactionTagBytes: 4 * KiB,
  /** The host truncates a longer answer. An answer up to this size is posted in parts of `contentBytes`. */
  answerBytes: 4096 * KiB,
  answerParts: 64,
  fileBytes: 25_600 * KiB,
  filesPerMessage: 10,
  /** One key's uploads that are not attached to a message yet. Past either limit, the oldest are deleted. */
  unattachedFiles: 100,
  unattachedBytes: 512_000 * KiB,
  /** A memory entry with its slug, as JSON. Older NIP-44 libraries cannot decrypt more. */
  memoryBytes: 65_535,
  subscriptions: 1024,
  subscriptionIdLength: 256,
  filters: 10,
  filterValues: 1000,
  /** In all the filters of a request. Each value is a parameter of one SQL statement, and databases limit those. */
  requestValues: 10_000,
  /** In all the filters that one socket has open, since every event is matched against them. */
  socketValues: 50_000,
  /** The next three are for each member, on each node. */
  memberSockets: 256,
  memberSubscriptions: 8192,
  memberValues: 200_000,
  /** Of large HTTP replies that one caller has not read yet. */
  unsentReplyBytes: 32_768 * KiB,
  /** A page of posts stops at this size, with their edits, reactions and answers. */
  postsBytes: 4096 * KiB,
  /** A filter's history or a list of messages stops at this size, as it does at its `limit`. */
  historyBytes: 16_384 * KiB,
  /** Each list of what waits for a person stops at this size. */
  waitingListBytes: 2048 * KiB,
  /** One member's list of channels. With the rest of a tab's first update, it must fit in `backlogBytes`. */
  channelListBytes: 4096 * KiB,
  eventsPerFilter: 1000,
  /** A search ranks only this many of its newest matches. */
  rankedMatches: 5000,
  threadDepth: 100,
  initialMembers: 32,
  dmMembers: 9,
  /** For each creator. Archived ones do not count, and a huddle counts while it lasts. */
  channels: 2000,
  /** For each member who opened them. */
  dms: 5000,
  /** The next four are for each person. Chats count while they are open, and links while they work. */
  agents: 500,
  chats: 500,
  hosts: 100,
  links: 1000,
  /** Of channels, DMs, agents and chats, by a person and their agents together. As many of hosts, links and tokens. */
  creationsPerDay: 10_000,
  /** The processes that are online with one host's key. */
  hostInstances: 20,
  /** For each holder. */
  fileLeases: 200,
  /** The characters that one claim or check of file leases may compare. */
  fileLeaseSteps: 5_000_000,
  /** For each person. */
  notifiers: 10,
  /** For each person. An expired token counts until it is revoked. */
  tokens: 20,
  tokenAgents: 10,
  tokenDays: 365,
  /** For each author. */
  workflows: 100,
  /** For a person and their agents together. */
  workflowsPerPerson: 500,
  workflowBytes: 32 * KiB,
  workflowSteps: 50,
  /** The files that a person and their agents may have parsed. Saving one usually takes two. */
  workflowChecksPerMinute: 240,
  /** What the workflows of a person and their agents may write. */
  workflowBytesPerHour: 65_536 * KiB,
  /** What one person's filters may read while a message waits for them. */
  filterCharacters: 500_000,
  /** In all the fields that a run takes from a webhook's body. */
  runValueCharacters: 500_000,
  yamlDepth: 32,
  /** In a workflow or in Wilco's settings. The largest workflow has about 2,500. */
  yamlTokens: 6000,
  /** For each workflow. */
  activeRuns: 1000,
  /** For a person and their agents together. */
  activeRunsPerPerson: 5000,
  huddlePeers: 25,
  audioFrameBytes: 4 * KiB,
  /** From each peer. Further frames are dropped. */
  audioFramesPerSecond: 100,
  /** Unsent bytes at which a slow listener misses audio. */
  audioBacklogBytes: 64 * KiB,
  /** Unsent bytes at which a slow reader is disconnected. */
  backlogBytes: 8192 * KiB,
  unauthenticatedSockets: 256,
  claimsPerMinute: 10,
  eventClockSeconds: 900,
  authClockSeconds: 120,
} as const;
