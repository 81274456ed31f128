// What is failing in a running host. The relay cannot know, so `wilco status` and `wilco doctor` read it from files.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { jsonOf } from '../protocol/event.ts';
import { readText, writeJson } from './files.ts';
import type { Home } from './home.ts';

const filePath = (home: Home): string => home.path('run', 'host-trouble');

export function saveHostError(home: Home, message: string | null): void {
  if (message === null) rmSync(filePath(home), { force: true });
  else writeFileSync(filePath(home), message, { mode: 0o600 });
}

export const readHostError = (home: Home): string | null =>
  existsSync(filePath(home)) ? readText(filePath(home)) : null;

const problemsPath = (home: Home): string => home.path('run', 'host-problems.json');

/** A sentence for each item on which the host's background work keeps failing. */
export function saveHostProblems(home: Home, problems: string[]): void {
  if (problems.length === 0) rmSync(problemsPath(home), { force: true });
  else writeJson(problemsPath(home), problems, { flush: false });
}

export function readHostProblems(home: Home): string[] {
  const path = problemsPath(home);
  return (existsSync(path) && jsonOf(z.array(z.string())).safeParse(readText(path)).data) || [];
}
