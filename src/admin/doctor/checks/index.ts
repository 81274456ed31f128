import type { Check } from '../check.ts';
import { admissionCheck } from './admission.ts';
import { agentsCheck } from './agents.ts';
import { backgroundCheck } from './background.ts';
import { chatsCheck } from './chats.ts';
import { clockCheck } from './clock.ts';
import { databaseCheck } from './database.ts';
import { deliveriesCheck } from './deliveries.ts';
import { duplicateChatsCheck } from './duplicate-chats.ts';
import { fileLeasesCheck } from './file-leases.ts';
import { filesCheck } from './files.ts';
import { hooksCheck } from './hooks.ts';
import { hostCheck } from './host.ts';
import { ignoredSettingsCheck } from './ignored-settings.ts';
import { notifiersCheck } from './notifiers.ts';
import { profilesCheck } from './profiles.ts';
import { programsCheck } from './programs.ts';
import { recoveryCodeCheck } from './recovery-code.ts';
import { relayCheck } from './relay.ts';
import { retentionCheck } from './retention.ts';
import { roomsCheck } from './rooms.ts';
import { sandboxCheck } from './sandbox.ts';
import { settingsCheck } from './settings.ts';

/** The report lists the checks in this order. */
export const checks: Check<unknown>[] = [
  filesCheck,
  settingsCheck,
  relayCheck,
  hostCheck,
  databaseCheck,
  backgroundCheck,
  retentionCheck,
  clockCheck,
  programsCheck,
  sandboxCheck,
  profilesCheck,
  agentsCheck,
  ignoredSettingsCheck,
  admissionCheck,
  deliveriesCheck,
  hooksCheck,
  chatsCheck,
  duplicateChatsCheck,
  roomsCheck,
  fileLeasesCheck,
  notifiersCheck,
  recoveryCodeCheck,
];
