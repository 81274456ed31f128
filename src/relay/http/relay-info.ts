import packageJson from '../../../package.json' with { type: 'json' };
import { limits } from '../../protocol/limits.ts';
import type { RelayNode } from '../core/node.ts';

/** The relay's information document (NIP-11). */
export const relayInfo = (node: RelayNode): object => ({
  name: 'Wilco',
  description: 'A workspace for people and coding agents.',
  // nostr-tools looks for a group's events by `pubkey`, and NIP-29 by `self`.
  pubkey: node.pubkey,
  self: node.pubkey,
  software: 'wilco',
  version: packageJson.version,
  supported_nips: [1, 9, 10, 11, 25, 29, 42, 43, 45, 50, 98],
  supported_extensions: ['buzz-unlisted-channels', 'wilco-after-seq', 'wilco-receipts'],
  limitation: {
    auth_required: true,
    payment_required: false,
    restricted_writes: true,
    max_message_length: limits.frameBytes,
    max_json_values: limits.jsonValues,
    max_content_length: limits.contentBytes,
    max_event_tags: limits.tags,
    max_tag_value_length: limits.tagValueLength,
    max_subscriptions: limits.subscriptions,
    max_subid_length: limits.subscriptionIdLength,
    max_filters: limits.filters,
    max_filter_values: limits.filterValues,
    max_request_values: limits.requestValues,
    max_limit: limits.eventsPerFilter,
    default_limit: limits.eventsPerFilter,
    created_at_lower_limit: limits.eventClockSeconds,
    created_at_upper_limit: limits.eventClockSeconds,
    max_writes_per_minute: node.rates.perMinute.write || undefined,
    max_reads_per_minute: node.rates.perMinute.read || undefined,
    max_claims_per_minute: node.rates.perMinute.claim || undefined,
    max_unauthenticated_connections: limits.unauthenticatedSockets,
    max_file_bytes: limits.fileBytes,
    max_backlog_bytes: limits.backlogBytes,
  },
});
