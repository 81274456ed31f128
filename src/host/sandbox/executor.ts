import { isSandboxed } from '../../home/agents.ts';
import type { Executor } from '../core/executor.ts';
import { createDirectExecutor } from '../runtimes/direct-executor.ts';
import { Sandbox, type SandboxDeps } from './sandbox.ts';

export const createExecutor = (deps: SandboxDeps): Executor =>
  isSandboxed(deps.agent) ? new Sandbox(deps) : createDirectExecutor(deps.stateHome ?? deps.home, deps.agent);
