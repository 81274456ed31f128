import { type DOMAttributes, useEffect, useRef, useState } from 'react';

/** A pointer that has been still for this long is only resting there. */
export const AIMING_MS = 1000;

interface Pointer {
  isInside: boolean;
  isAiming: boolean;
  handlers: Pick<DOMAttributes<HTMLElement>, 'onPointerMove' | 'onPointerLeave'>;
}

export function usePointer(): Pointer {
  const [state, setState] = useState<'outside' | 'aiming' | 'resting'>('outside');
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const handlers: Pointer['handlers'] = {
    onPointerMove() {
      clearTimeout(timer.current);
      timer.current = setTimeout(() => setState('resting'), AIMING_MS);
      setState('aiming');
    },
    onPointerLeave() {
      clearTimeout(timer.current);
      setState('outside');
    },
  };
  return { isInside: state !== 'outside', isAiming: state === 'aiming', handlers };
}

/** `value`, except that while `isHeld` it stays what it was. A first value always passes. */
export function useHeld<Value>(value: Value, isHeld: boolean): Value {
  const [held, setHeld] = useState(value);
  if (held !== value && (!isHeld || held === undefined)) setHeld(value);
  return held;
}
