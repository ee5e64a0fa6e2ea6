import { WebSocketServer } from 'ws';

/** Makes an HTTP server answer each WebSocket message with `re: ` and the message. */
export function echoSockets(server) {
  new WebSocketServer({ server }).on('connection', (socket) =>
    socket.on('message', (text) => socket.send(`re: ${text}`)),
  );
}
