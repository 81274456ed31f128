import type { ReactNode } from 'react';
import type { MessageView } from '../../protocol/shapes.ts';

/** Under every stored message but a notice, in channels and threads. It is mounted only while it is near the screen. */
export function DeliveryLines(_: { message: MessageView }): ReactNode {
  return null;
}
