import type { ReactNode } from 'react';
import { Page } from '../ui/page.tsx';

export default function NeedsYouPage(): ReactNode {
  return <Page title="Needs you">{null}</Page>;
}
