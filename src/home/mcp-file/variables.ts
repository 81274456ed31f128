// Fills in the variables that MCP files use.
import { homedir } from 'node:os';
import { basename } from 'node:path';

export interface VariableScope {
  /** The folder that the file belongs to. */
  project: string;
  env: NodeJS.ProcessEnv;
}

const REFERENCE = /\$\{([^}]*)\}/g;
const ENV_REFERENCE = /^(?:env:)?([A-Za-z_]\w*)(?::-((?:(?!\$\{).)*))?$/s;

function lookUp(reference: string, { project, env }: VariableScope): string {
  const builtIn = new Map([
    ['workspaceFolder', project],
    ['workspaceRoot', project],
    ['workspaceFolderBasename', basename(project)],
    ['userHome', homedir()],
    ['pathSeparator', '/'],
    ['/', '/'],
  ]).get(reference);
  if (builtIn !== undefined) return builtIn;
  const [, name, fallback] = ENV_REFERENCE.exec(reference) ?? [];
  if (!name) throw new Error(`Wilco cannot fill in \${${reference}}. Write the value, or \${NAME} for a variable.`);
  const value = fallback === undefined ? env[name] : env[name] || fallback;
  if (typeof value === 'string') return value;
  throw new Error(`the variable ${name} is not set. Set it for this command, or write \${${name}:-DEFAULT}.`);
}

/** Uses one pass, so a variable's value is never expanded again. */
export const expand = (text: string, scope: VariableScope): string =>
  text.replace(/^~(?=\/|$)/, () => homedir()).replace(REFERENCE, (_, reference: string) => lookUp(reference, scope));

/** For a variable or a header. Gemini also allows `$NAME` there; in an argument, that may be meant for a shell. */
export function expandValue(text: string, scope: VariableScope): string {
  const [, scheme = '', name] = /^(\w+ )?\$([A-Z_][A-Z\d_]*)$/.exec(text) ?? [];
  return name ? scheme + lookUp(name, scope) : expand(text, scope);
}
