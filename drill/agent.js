// A runtime that, like a real one, sends each prompt to a model, writes the files that the model wants, and returns the reply.
// Its arguments are the agent's name and the model's URL.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { serveAcp } from './acp.js';

const [name, url] = process.argv.slice(2);
// Its pid means nothing outside its sandbox, so the drill finds it by this.
process.title = `drill-${randomBytes(4).toString('hex')}`;

serveAcp(async (prompt, signal, directory) => {
  const call = request(`${url}/${name}/${process.title}`, { method: 'POST', signal, agent: false }).end(prompt);
  const [response] = await once(call, 'response');
  const reply = await text(response);
  if (response.statusCode !== 200) throw new Error(`${response.statusCode} ${reply}`);
  const { message, files = {} } = JSON.parse(reply);
  for (const [file, content] of Object.entries(files)) writeFileSync(join(directory, file), content);
  return message;
});
