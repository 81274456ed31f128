// How each provider's API says a text or a tool call, as server-sent events.

export interface Call {
  name: string;
  /** Where the Responses API has a tool in a group. */
  namespace?: string;
  input: unknown;
}

/** A model's message: what it says, and then the tool that it calls. */
export interface Message {
  id: number;
  text: string;
  call?: Call;
}

interface Api {
  path: RegExp;
  /** The tools that a request offers. */
  tools(body): Array<Omit<Call, 'input'>>;
  events(message: Message): string[];
}

/** Codex offers an MCP server's tools only to a model that has searched for them. */
export const TOOL_SEARCH = 'tool_search';

const data = (value: unknown) => `data: ${JSON.stringify(value)}`;
const named = (type: string, value = {}) => `event: ${type}\n${data({ type, ...value })}`;

const anthropic: Api = {
  path: /^\/v1\/messages$/,
  tools: (body) => body.tools ?? [],
  events({ id, text, call }) {
    const usage = { input_tokens: 10, output_tokens: 5 };
    const block = (index: number, content_block: unknown, delta: unknown) => [
      named('content_block_start', { index, content_block }),
      named('content_block_delta', { index, delta }),
      named('content_block_stop', { index }),
    ];
    const use = { type: 'tool_use', id: `toolu_${id}`, name: call?.name, input: {} };
    return [
      named('message_start', {
        message: { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'stand-in', content: [], usage },
      }),
      ...block(0, { type: 'text', text: '' }, { type: 'text_delta', text }),
      ...(call ? block(1, use, { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }) : []),
      named('message_delta', { delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage }),
      named('message_stop'),
    ];
  },
};

const responses: Api = {
  path: /^\/v1\/responses$/,
  // What a search has found is offered from then on. A request for a title lists tools, but wants JSON.
  tools: (body) =>
    (body.text?.format?.schema ? [] : [body, ...body.input.filter(({ type }) => type === 'tool_search_output')])
      .flatMap(({ tools = [] }) => tools)
      .flatMap(({ type, name = type, tools }) => tools?.map((it) => ({ name: it.name, namespace: name })) ?? { name }),
  events({ id, text, call }) {
    const message = { type: 'message', id: `msg_${id}`, role: 'assistant' };
    const { input, ...tool } = call ?? {};
    const item =
      call?.name === TOOL_SEARCH
        ? { type: 'tool_search_call', call_id: `call_${id}`, execution: 'client', arguments: input }
        : typeof input === 'string'
          ? { type: 'custom_tool_call', call_id: `call_${id}`, ...tool, input }
          : { type: 'function_call', call_id: `call_${id}`, ...tool, arguments: JSON.stringify(input) };
    const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 };
    return [
      named('response.created', { response: { id: `resp_${id}` } }),
      named('response.output_item.added', { item: { ...message, content: [] } }),
      named('response.output_text.delta', { item_id: message.id, delta: text }),
      named('response.output_item.done', { item: { ...message, content: [{ type: 'output_text', text }] } }),
      ...(call ? [named('response.output_item.done', { item })] : []),
      named('response.completed', { response: { id: `resp_${id}`, usage } }),
    ];
  },
};

const chat: Api = {
  path: /^\/v1\/chat\/completions$/,
  tools: (body) => (body.tools ?? []).map((tool) => tool.function),
  events({ id, text, call }) {
    const chunk = (delta: unknown, finish_reason: string | null = null, usage?: unknown) =>
      data({ id: `chat_${id}`, choices: [{ index: 0, delta, finish_reason }], usage });
    const use = { index: 0, id: `call_${id}`, function: { name: call?.name, arguments: JSON.stringify(call?.input) } };
    return [
      chunk({ role: 'assistant', content: text }),
      ...(call ? [chunk({ tool_calls: [use] })] : []),
      chunk({}, call ? 'tool_calls' : 'stop', { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 }),
      'data: [DONE]',
    ];
  },
};

const gemini: Api = {
  path: /^\/v1beta\/models\/[^/]+:streamGenerateContent$/,
  tools: (body) => (body.tools ?? []).flatMap((group) => group.functionDeclarations ?? []),
  events({ text, call }) {
    const parts = [{ text }, ...(call ? [{ functionCall: { name: call.name, args: call.input } }] : [])];
    const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 };
    return [data({ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata })];
  },
};

export const apis = [anthropic, responses, chat, gemini];
