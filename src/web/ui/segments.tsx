import './segments.css';
import type { ReactNode } from 'react';

interface SegmentsProps<Value> {
  label: string;
  options: ReadonlyArray<readonly [value: Value, name: string]>;
  value: Value;
  onChange: (value: Value) => void;
}

/** A row of buttons, of which one is chosen. */
export function Segments<Value>({ label, options, value, onChange }: SegmentsProps<Value>): ReactNode {
  return (
    <fieldset className="segments" aria-label={label}>
      {options.map(([option, name]) => (
        <button key={name} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}
