// What an agent's store takes from the configuration of the owner's repository. The rest may hold tokens.

const COPIED_KEY =
  /^(user\.(name|email)|core\.(autocrlf|eol)|filter\.lfs\.(clean|smudge|process|required)|remote\..+\.(url|fetch))$/;

const quoted = (text: string): string => JSON.stringify(text.replace(/\p{Cc}/gu, ' '));

/** Over SSH the user's name is no secret. Elsewhere it may be a token. */
const withoutLogin = (url: string): string =>
  url
    .replace(/(ssh:\/\/[^/:@]*):[^/]*@/, '$1@')
    .replace(/(?<!ssh):\/\/[^/]*@/, '://')
    .replace(/\?.*/, '');

/** Turns the output of `git config --list --null` into a configuration file. */
export function configForStore(list: string): string {
  const sections = list.split('\0').flatMap((entry) => {
    const [key = '', value = 'true'] = entry.split('\n');
    if (!COPIED_KEY.test(key)) return [];
    const [section, ...names] = key.split('.');
    const name = names.pop();
    const header = names.length > 0 ? `${section} ${quoted(names.join('.'))}` : section;
    return `[${header}]\n\t${name} = ${quoted(name === 'url' ? withoutLogin(value) : value)}\n`;
  });
  return sections.join('');
}

export const configValue = (list: string, key: string): string | undefined =>
  list
    .split('\0')
    .findLast((entry) => entry.startsWith(`${key}\n`))
    ?.slice(key.length + 1);
