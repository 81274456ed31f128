import type { ReactNode } from 'react';
import { Page } from '../ui/page.tsx';

export default function WelcomePage(): ReactNode {
  return <Page title="Get started">{null}</Page>;
}
