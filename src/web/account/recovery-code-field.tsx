import { type ReactNode, useRef, useState } from 'react';
import { messageOf } from '../../protocol/errors.ts';
import { TextField } from '../ui/field.tsx';

const MAX_FILE_KIB = 64;

/** Windows' tools can save a text file as UTF-16, which then starts with a byte order mark. */
async function readText(file: File): Promise<string> {
  if (file.size > MAX_FILE_KIB * 1024)
    throw new Error(`${file.name} is larger than ${MAX_FILE_KIB} KiB. Choose the text file that has your code.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (bytes.length === 0) throw new Error(`${file.name} is empty. Choose the text file that has your code.`);
  return new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8').decode(bytes);
}

interface Props {
  label: string;
  required?: boolean;
  /** Any text that has the code in it. */
  value: string;
  onChange: (text: string) => void;
}

/** A recovery code, which is typed, pasted or read from its file. */
export function RecoveryCodeField({ label, required, value, onChange }: Props): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  const [file, setFile] = useState<{ name?: string; error?: string }>({});
  async function choose(chosen: File): Promise<void> {
    try {
      onChange(await readText(chosen));
      setFile({ name: chosen.name });
    } catch (error) {
      setFile({ error: messageOf(error) });
    }
  }
  return (
    <div className="stack tight">
      <TextField
        label={label}
        type="password"
        placeholder="WILCO-…"
        required={required}
        autoFocus
        hint={file.name && `From ${file.name}`}
        error={file.error}
        value={value}
        onChange={({ target }) => {
          setFile({});
          onChange(target.value);
        }}
      />
      <p className="small-text">
        <button type="button" className="link" onClick={() => picker.current?.click()}>
          Choose its file
        </button>
      </p>
      <input
        ref={picker}
        type="file"
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) void choose(target.files[0]);
          // Otherwise choosing the same file again would do nothing.
          target.value = '';
        }}
      />
    </div>
  );
}
