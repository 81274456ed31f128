// The browser's own notifications, for those who have asked for them.
import { useEffect, useRef } from 'react';
import { useLocation } from 'wouter';
import { paths } from '../paths.ts';

export interface News {
  id: string;
  title: string;
}

const WANTED = 'wilco.notify';

export const areNotificationsOn = (): boolean =>
  localStorage.getItem(WANTED) !== null && 'Notification' in window && Notification.permission === 'granted';

export async function setNotifications(on: boolean): Promise<void> {
  if (!on) return localStorage.removeItem(WANTED);
  if (!isSecureContext || !('Notification' in window))
    throw new Error('This browser gives notifications only to sites on HTTPS or localhost, or to none.');
  if ((await Notification.requestPermission()) !== 'granted')
    throw new Error("The browser does not let Wilco notify you. Allow that in this site's settings.");
  // Some phones grant the permission and refuse the notification, which should show now.
  new Notification('Wilco will tell you when something needs you', { tag: WANTED });
  localStorage.setItem(WANTED, 'on');
}

/** Tells of what comes while the person looks elsewhere. The tag makes one notification of those from several tabs. */
export function useNotifications(news: News[] | undefined): void {
  const [, navigate] = useLocation();
  const known = useRef<Set<string>>(undefined);
  useEffect(() => {
    if (!news) return;
    const fresh = news.filter(({ id }) => known.current && !known.current.has(id));
    known.current = new Set(news.map(({ id }) => id));
    if (fresh.length === 0 || document.hasFocus() || !areNotificationsOn()) return;
    for (const { id, title } of fresh) {
      new Notification(title, { tag: id }).onclick = () => {
        window.focus();
        navigate(paths.needsYou);
      };
    }
  }, [news, navigate]);
}
