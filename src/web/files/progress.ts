import type { TransferRequest } from '../../client/transport.ts';

function toResponse(request: XMLHttpRequest): Response {
  const lines = request.getAllResponseHeaders().match(/^[^:\r\n]+: .*/gm) ?? [];
  const headers = lines.map((line) => line.split(/: (.*)/, 2) as [string, string]);
  return new Response(request.responseText || null, { status: request.status, headers });
}

/** Like `fetch`, but reports upload progress (0 to 1), which only XMLHttpRequest can do. */
export const sendWithProgress =
  (onProgress: (share: number) => void): TransferRequest['send'] =>
  (url, { method, headers, body, signal }) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const request = new XMLHttpRequest();
      request.open(method, url);
      for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
      request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / (total || 1));
      request.onload = () => resolve(toResponse(request));
      request.onerror = () => reject(new Error('the connection broke'));
      request.onabort = () => reject(signal?.reason);
      signal?.addEventListener('abort', () => request.abort());
      request.send(body);
    });
