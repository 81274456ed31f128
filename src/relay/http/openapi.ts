// Describes the public operations in OpenAPI.
import { z } from 'zod';
import { errorBodySchema } from '../../protocol/errors.ts';
import { API_PATH } from '../../protocol/http.ts';
import { publicOperations } from '../../protocol/operations/index.ts';

const json = (schema: z.ZodType, io: 'input' | 'output'): object => ({
  'application/json': { schema: z.toJSONSchema(schema, { io }) },
});

/** The OpenAPI document of the public operations. */
export function openApi(url: string): object {
  const paths = publicOperations().map(([name, { summary, input, output }]) => [
    `${API_PATH}/${name}`,
    {
      post: {
        operationId: name,
        summary,
        requestBody: { content: json(input, 'input') },
        responses: {
          200: { description: 'Done.', content: json(output, 'output') },
          default: { description: 'Refused, or failed.', content: json(errorBodySchema, 'output') },
        },
      },
    },
  ]);
  return {
    openapi: '3.1.0',
    info: { title: 'Wilco', version: '1' },
    servers: [{ url }],
    security: [{ nip98: [] }, { token: [] }],
    components: {
      securitySchemes: { nip98: { type: 'http', scheme: 'nostr' }, token: { type: 'http', scheme: 'bearer' } },
    },
    paths: Object.fromEntries(paths),
  };
}
