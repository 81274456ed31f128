// `node relay.js FILE`: the relay that @nostr-relay/core's README builds, with its defaults, on a SQLite file.
import { createOutgoingNoticeMessage } from '@nostr-relay/common';
import { NostrRelay } from '@nostr-relay/core';
import { EventRepositorySqlite } from '@nostr-relay/event-repository-sqlite';
import { Validator } from '@nostr-relay/validator';
import { WebSocketServer } from 'ws';

const repository = new EventRepositorySqlite(process.argv[2]);
await repository.init();
const relay = new NostrRelay(repository);
const validator = new Validator();

const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
server.on('listening', () => console.log(`http://127.0.0.1:${server.address().port}`));
server.on('connection', (socket) => {
  const complain = (error) => socket.send(JSON.stringify(createOutgoingNoticeMessage(error.message)));
  relay.handleConnection(socket);
  socket.on('message', (data) =>
    validator
      .validateIncomingMessage(data)
      .then((message) => relay.handleMessage(socket, message))
      .catch(complain),
  );
  socket.on('close', () => relay.handleDisconnect(socket));
  socket.on('error', complain);
});
