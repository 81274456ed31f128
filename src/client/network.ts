// The `#network` import outside Node. node/network.ts has the same exports.
// isomorphic-ws, because the client also runs on Node 20, which has no global WebSocket.
import WebSocket from 'isomorphic-ws';

export interface PostRequest {
  body: string;
  headers: Record<string, string>;
  signal: AbortSignal;
}

export interface Reply {
  status: number;
  text: string;
  header(name: string): unknown;
}

export async function post(url: string, request: PostRequest): Promise<Reply> {
  const response = await fetch(url, { method: 'POST', ...request });
  return { status: response.status, text: await response.text(), header: (name) => response.headers.get(name) };
}

export const openSocket = (url: string): WebSocket => new WebSocket(url);
