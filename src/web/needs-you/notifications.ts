// Browser notifications, for users who have turned them on.
import { useEffect, useRef } from 'react';
import { useLocation } from 'wouter';
import { paths } from '../paths.ts';

export interface CardNotification {
  id: string;
  title: string;
}

const STORAGE_KEY = 'wilco.notify';

export const areNotificationsOn = (): boolean =>
  localStorage.getItem(STORAGE_KEY) !== null && 'Notification' in window && Notification.permission === 'granted';

export async function setNotifications(on: boolean): Promise<void> {
  if (!on) return localStorage.removeItem(STORAGE_KEY);
  if (!isSecureContext || !('Notification' in window))
    throw new Error(
      'Notifications are not available here. They need HTTPS or localhost, and a browser that supports them.',
    );
  if ((await Notification.requestPermission()) !== 'granted')
    throw new Error("The browser has blocked notifications. Allow them in this site's settings.");
  // Some phones grant the permission but refuse to show notifications. Show one now, to find out at once.
  new Notification('Wilco will notify you when something needs you', { tag: STORAGE_KEY });
  localStorage.setItem(STORAGE_KEY, 'on');
}

/** Notifies the user of new cards while the tab is not focused. The tag merges duplicates from several tabs. */
export function useNotifications(notifications: CardNotification[] | undefined): void {
  const [, navigate] = useLocation();
  const knownIds = useRef<Set<string>>(undefined);
  useEffect(() => {
    if (!notifications) return;
    const added = notifications.filter(({ id }) => knownIds.current && !knownIds.current.has(id));
    knownIds.current = new Set(notifications.map(({ id }) => id));
    if (added.length === 0 || document.hasFocus() || !areNotificationsOn()) return;
    for (const { id, title } of added) {
      new Notification(title, { tag: id }).onclick = () => {
        window.focus();
        navigate(paths.needsYou);
      };
    }
  }, [notifications, navigate]);
}
