import './settings.css';
import type { ReactNode } from 'react';
import { Account } from '../account/section.tsx';
import { Notifiers } from '../notifiers/notifiers.tsx';
import { Page } from '../ui/page.tsx';
import { useStore } from '../ui/store.ts';
import { theme, themes } from '../ui/theme.ts';
import { Devices, SignOut } from './account.tsx';
import { Hosts } from './hosts.tsx';
import { People } from './people.tsx';
import { Retention } from './retention.tsx';
import { Section } from './section.tsx';
import { Tokens } from './tokens.tsx';

function Appearance(): ReactNode {
  const current = useStore(theme);
  const choices = (
    <div className="segments" role="radiogroup" aria-label="Theme">
      {themes.map((it) => (
        <label key={it}>
          <input type="radio" name="theme" checked={it === current} onChange={() => theme.set(it)} />
          {it}
        </label>
      ))}
    </div>
  );
  return <Section title="Theme" about="Applies to this browser only." action={choices} />;
}

export default function SettingsPage(): ReactNode {
  return (
    <Page narrow title="Settings">
      <Appearance />
      <Notifiers />
      <Hosts />
      <Tokens />
      <Account />
      <Devices />
      <People />
      <Retention />
      <SignOut />
    </Page>
  );
}
