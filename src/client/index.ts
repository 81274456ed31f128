// `wilco/client`. Everything exported here is public, and must stay compatible.
export type { DeliveryView as Delivery, State as DeliveryState } from '../protocol/delivery.ts';
export { WilcoError } from '../protocol/errors.ts';
export type { NostrEvent, Template } from '../protocol/event.ts';
export type { Attachment } from '../protocol/files.ts';
export type { WireFilter as Filter } from '../protocol/filter.ts';
export type { MemoryEntry } from '../protocol/memory.ts';
export type { Input, Output, PublicOperationName as OperationName } from '../protocol/operations/index.ts';
export type { AgentView as Agent, ChannelView as Channel, MessageView as Message } from '../protocol/shapes.ts';
export { type ConnectOptions, connect, type TokenOptions } from './connect.ts';
export type { TransferOptions } from './files.ts';
export type { Memory } from './memory.ts';
export type { Result, ServeOptions, Work } from './serve.ts';
export type { SubscribeOptions, Subscription } from './subscription.ts';
export type { SendOptions, Sent, WaitOptions, Wilco } from './wilco.ts';
