// Dialogs that can be opened from anywhere. Each is loaded on first use.
import { lazy } from 'react';
import { showDialog } from '../ui/dialogs.tsx';

const CreateChannel = lazy(() => import('../channels/create.tsx'));
const Invite = lazy(() => import('../settings/invite.tsx'));
const Help = lazy(() => import('./help.tsx'));

export const showCreateChannel = (): void => showDialog(<CreateChannel />);
export const showInvite = (): void => showDialog(<Invite />);
export const showHelp = (): void => showDialog(<Help />);
