// A runtime that, like a real one, sends each prompt to a model and returns the reply.
// Its arguments are the agent's name and the model's URL.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { serveAcp } from './acp.js';

const [name, url] = process.argv.slice(2);
// Its pid means nothing outside its sandbox, so the drill finds it by this.
process.title = `drill-${randomBytes(4).toString('hex')}`;

serveAcp(async (prompt, signal) => {
  const call = request(`${url}/${name}/${process.title}`, { method: 'POST', signal, agent: false }).end(prompt);
  const [response] = await once(call, 'response');
  const reply = await text(response);
  if (response.statusCode !== 200) throw new Error(`${response.statusCode} ${reply}`);
  return reply;
});
