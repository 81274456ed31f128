// Runs a thread's turn in its session: as a slash command if it is one, and otherwise as a prompt.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { type ImageContent, type LocalFile, loadImages } from '../../../home/attachments.ts';
import { externalRefusal } from '../../../protocol/external.ts';
import { createStoredValue, type StoredValue } from '../../core/records.ts';
import { RuntimeFailure } from '../failures.ts';
import type { RuntimeDeps } from '../process/process.ts';
import { buildPrompt, coreMemoryOf, localFilesOf, refusedImagesRule, unseenItems } from '../prompt.ts';
import type { BriefedTurn, TurnEnd } from '../runtime.ts';
import { toRuntimeFailure } from './errors.ts';
import { recordFinishedTurn, type Session, seenBy } from './session-record.ts';
import type { Sessions } from './sessions.ts';
import { type CommandRequest, findCommandRequest, mayRunCommands } from './slash-commands.ts';
import type { AcpTurn } from './turn.ts';

/** After these, the session knows nothing of the thread. */
const CLEARING_COMMANDS = ['clear', 'new', 'reset'];

const hashesSchema = z.array(z.string());

const hashOf = ({ data }: ImageContent): string => createHash('sha256').update(data, 'base64').digest('hex');

const namesOf = (files: LocalFile[]): string[] => [...new Set(files.map(({ name }) => name))];

export class ThreadTurn {
  readonly #deps: RuntimeDeps;
  readonly #sessions: Sessions;
  readonly #acpTurn: AcpTurn;
  readonly #turn: BriefedTurn;
  /** The hashes of the thread's images that the provider has refused. */
  readonly #refusedImages: StoredValue<string[]>;
  /** The images of this turn's first prompt, if the provider refused it. */
  #leftOut: LocalFile[] = [];

  constructor(deps: RuntimeDeps, sessions: Sessions, acpTurn: AcpTurn, turn: BriefedTurn) {
    this.#deps = deps;
    this.#sessions = sessions;
    this.#acpTurn = acpTurn;
    this.#turn = turn;
    const path = deps.home.path('sessions', deps.agent.key.pubkey, `${turn.thread}-refused-images.json`);
    this.#refusedImages = createStoredValue(path, hashesSchema, deps.log);
  }

  run(): Promise<TurnEnd> {
    const command = findCommandRequest(this.#turn, this.#deps.agent.name);
    return this.#sessions.use(this.#turn, this.#acpTurn.control.note, async (session) => {
      const isOffered =
        command && (await this.#sessions.commands.of(session.id)).some(({ name }) => name === command.name);
      return isOffered ? this.#runCommand(session, command) : this.#ask(session);
    });
  }

  async #runCommand(session: Session, { name, text }: CommandRequest): Promise<TurnEnd> {
    const { delivery, briefing, external } = this.#turn;
    if (external)
      return { type: 'text', text: `I did not run /${name}: ${externalRefusal(external, 'slashCommands').message}` };
    if (!mayRunCommands(this.#turn, this.#deps)) {
      // A reply and not a failure, because only the owner is shown why a turn failed.
      return {
        type: 'text',
        text: `I did not run /${name}: only my owner can run slash commands, and not from a workflow. Ask in words instead.`,
      };
    }
    try {
      const prompt = { text, delivery, folder: briefing?.folder, isCommand: true };
      const end = await this.#acpTurn.send(this.#sessions, session, prompt);
      if (CLEARING_COMMANDS.includes(name)) Object.assign(session, { shown: [], said: [], core: undefined });
      return end.type === 'text' && end.text.trim() === '' ? { ...end, text: `Ran /${name}.` } : end;
    } finally {
      await this.#sessions.restoreMode(session);
    }
  }

  async #ask(session: Session): Promise<TurnEnd> {
    const turn = this.#turn;
    const seen = seenBy(session, turn.agent);
    const refused = [...(this.#refusedImages.read() ?? []), ...this.#leftOut.map(({ sha256 }) => sha256)];
    const files = unseenItems(turn, seen).flatMap((item) => localFilesOf(turn, item));
    const isRefused = ({ sha256 }: LocalFile): boolean => refused.includes(sha256);
    const images = this.#sessions.acceptsImages ? await loadImages(files.filter((file) => !isRefused(file))) : [];
    const prompt = {
      text: buildPrompt(this.#deps.agent, turn, seen) + refusedImagesRule(namesOf(files.filter(isRefused))),
      images,
      delivery: turn.delivery,
      folder: turn.briefing?.folder,
      secret: coreMemoryOf(turn)[0]?.core,
    };
    const end = await this.#acpTurn.send(this.#sessions, session, prompt).catch((error) => {
      const { kind, message, raw } = toRuntimeFailure(error);
      if (kind !== 'refused' || images.length === 0) throw error;
      const sent = images.map(hashOf);
      this.#leftOut = files.filter(({ sha256 }) => sent.includes(sha256));
      // The images are now in this session's history, so it would be refused for ever.
      throw new RuntimeFailure('session', message, raw);
    });
    if (end.type !== 'text') return end;

    if (this.#leftOut.length > 0) this.#refusedImages.write(refused);
    const note = `[Left out, since the model provider refused the request with it: ${namesOf(this.#leftOut).join(', ')}.]`;
    const text = this.#leftOut.length > 0 ? `${end.text.trimEnd()}\n\n${note}`.trimStart() : end.text;
    recordFinishedTurn(session, turn, text);
    return { ...end, text };
  }
}
