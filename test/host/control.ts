import { vi } from 'vitest';

/** A turn's control that records everything, and has nobody to ask. */
export const controlOf = () => ({
  signal: new AbortController().signal,
  approve: async () => false,
  ask: async () => null,
  note: vi.fn(),
  onProgress: vi.fn(),
  onUsage: vi.fn(),
  onStep: vi.fn(),
  onPlan: vi.fn(),
});
