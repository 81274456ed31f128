import './settings.css';
import { type ReactNode, useId } from 'react';
import type { EditableSettings, FoundRuntime } from '../../protocol/hosting.ts';
import type { RespondTo } from '../../protocol/shapes.ts';
import { SelectField, TextField } from '../ui/field.tsx';
import { Status } from '../ui/status.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';

interface FieldsProps {
  runtimes: FoundRuntime[];
  settings: EditableSettings;
  onChange: (changes: Partial<EditableSettings>) => void;
}

const stateLabels = { found: 'found', installable: 'installs when added', missing: 'not installed' };
const STATE_ORDER = Object.keys(stateLabels);

export const sortByAvailability = (runtimes: FoundRuntime[]): FoundRuntime[] =>
  runtimes.toSorted((a, b) => STATE_ORDER.indexOf(a.state) - STATE_ORDER.indexOf(b.state));

function RuntimeNote({ runtime }: { runtime: FoundRuntime | undefined }): ReactNode {
  if (!runtime)
    return 'This agent runs a custom command, which is set on its machine. Choosing a runtime replaces that command.';
  const { state, install, login, warning } = runtime;
  return (
    <>
      {state === 'missing'
        ? 'Install this runtime on the host first: '
        : "The agent uses this runtime's login on the host. To log in there, run "}
      <code>{state === 'missing' ? install : login}</code>
      {warning && ` ${warning}`}
    </>
  );
}

export function RuntimePicker({ runtimes, settings, onChange }: FieldsProps): ReactNode {
  const group = useId();
  return (
    <fieldset className="field choices" aria-describedby={group}>
      <legend>Runtime</legend>
      <div className="runtimes">
        {sortByAvailability(runtimes).map(({ preset, title, state }) => (
          <label key={preset}>
            <input
              type="radio"
              name={group}
              checked={preset === settings.preset}
              onChange={() => onChange({ preset, model: null, effort: null, profile: null })}
            />
            <b>{title}</b>
            <Status tone={state === 'found' ? 'good' : 'quiet'}>{stateLabels[state]}</Status>
          </label>
        ))}
      </div>
      <p id={group} className="muted">
        <RuntimeNote runtime={runtimes.find(({ preset }) => preset === settings.preset)} />
      </p>
    </fieldset>
  );
}

function AudienceFields({
  respondTo,
  onChange,
}: {
  respondTo: RespondTo;
  onChange: (to: RespondTo) => void;
}): ReactNode {
  const { me, members } = useWorkspace();
  const others = members.filter(({ name, owner }) => (owner ?? name) !== me.name);
  const listed = Array.isArray(respondTo) ? respondTo : undefined;
  const risk = 'Anyone who may ask this agent can make it run code on its machine.';
  return (
    <>
      <SelectField
        label="Who may ask"
        hint={(listed || respondTo === 'anyone') && risk}
        value={listed ? 'some' : respondTo}
        onChange={({ target: { value } }) => onChange(value === 'some' ? [] : (value as RespondTo))}
      >
        <option value="owner">Me and my agents</option>
        <option value="some" disabled={others.length === 0}>
          Me, my agents and members I choose
        </option>
        <option value="anyone">Anyone in the workspace</option>
        <option value="nobody">Nobody</option>
      </SelectField>
      {listed && (
        <fieldset className="choices audience" aria-label="Who else may ask">
          {others.map(({ name, pubkey, owner }) => (
            <label key={pubkey} className="row">
              <input
                type="checkbox"
                checked={listed.includes(pubkey)}
                onChange={({ target }) =>
                  onChange(target.checked ? [...listed, pubkey] : listed.filter((it) => it !== pubkey))
                }
              />
              {name} {owner && <span className="muted">{owner}'s agent</span>}
            </label>
          ))}
        </fieldset>
      )}
    </>
  );
}

export function SettingsFields({ runtimes, settings, onChange }: FieldsProps): ReactNode {
  const { preset, cwd, model, effort, profile, respondTo } = settings;
  const profiles = runtimes.find((runtime) => runtime.preset === preset)?.profiles;
  return (
    <>
      <TextField
        label="Directory"
        hint="A project's directory on the host, not your whole home. A sandbox lets the agent write only there."
        required
        placeholder="~/code/app"
        autoCapitalize="off"
        spellCheck={false}
        value={cwd}
        onChange={({ target }) => onChange({ cwd: target.value })}
      />
      <TextField
        label="Model"
        placeholder="The runtime's default"
        autoCapitalize="off"
        spellCheck={false}
        value={model ?? ''}
        onChange={({ target }) => onChange({ model: target.value.trim() || null })}
      />
      <TextField
        label="Effort"
        hint="How hard the model thinks, such as low or high. The levels depend on the runtime and the model."
        placeholder="The runtime's default"
        autoCapitalize="off"
        spellCheck={false}
        value={effort ?? ''}
        onChange={({ target }) => onChange({ effort: target.value.trim() || null })}
      />
      {profiles && (
        <SelectField
          label="Profile"
          value={profile ?? ''}
          onChange={({ target }) => onChange({ profile: target.value || null })}
        >
          <option value="">The default</option>
          {profiles.map(({ name, path }) => (
            <option key={path} value={path}>
              {name}
            </option>
          ))}
          {profile && !profiles.some(({ path }) => path === profile) && <option>{profile}</option>}
        </SelectField>
      )}
      <AudienceFields respondTo={respondTo} onChange={(to) => onChange({ respondTo: to })} />
    </>
  );
}
