// The tables, as Kysely sees them. A full record is stored as JSON in `body`; the other columns are only for look-ups.

export interface EventRow {
  seq: number;
  id: string;
  pubkey: string;
  kind: number;
  created_at: number;
  stored_at: number;
  channel: string | null;
  audience: string | null;
  thread: string | null;
  depth: number;
  target: string | null;
  address: string | null;
  write_key: string | null;
  /**
   * The event's other fields. Null once it is deleted or replaced; the row stays, so that it cannot be published again.
   */
  json: string | null;
  /** A receipt has this instead of `json`. */
  packed: Uint8Array | null;
}

export interface RecordRow {
  id: string;
  /** Bytes in the tables that `packing.ts` lists. Read it with `bodyText`. */
  body: string | Uint8Array;
}

export interface DeliveryRow extends RecordRow {
  seq: number;
  state: string;
  reason: string | null;
  message: string;
  cause: string | null;
  sender: string | null;
  open_to: string | null;
  open_at: string | null;
  open_in: string | null;
  question_to: string | null;
  asked_in: string | null;
  holder: string | null;
  working_for: string | null;
  held_for: string | null;
  stuck_origin: string | null;
  declined_by: string | null;
  left_by: string | null;
  due_at: number | null;
  due_for: string | null;
  escalated_at: number | null;
}

interface TurnUsageRow extends RecordRow {
  agent: string;
  owner: string;
  person: string;
  by_token: string | null;
  task: string;
  counted_at: number;
  tokens: number | null;
  micro_usd: number | null;
}

interface TaskRow extends RecordRow {
  channel: string;
  is_open: number;
  review_in: string | null;
  updated_at: number;
  asked_by: string;
  finished_as: string | null;
  agents: string;
}

interface WorkflowRow extends RecordRow {
  state: string;
  watches: string | null;
  failing_for: string | null;
  due_at: number | null;
  /** Null only in a row that was damaged before it got this column. */
  outline: string | null;
}

interface StepColumns {
  turn: string;
  message: string;
  version: number;
  body: string;
}

interface AuditRow {
  seq: number;
  recorded_at: number;
  actor: string | null;
  subject: string | null;
  subject_name: string | null;
  owner: string | null;
  body: string;
}

export interface Head {
  workspace: string;
  log_id: string;
  seq: number;
  /** Increases with each batch, so that a node can detect another node's writes. */
  version: number;
  directory_version: number;
  /** The database's clock at the last commit. 0 before the first. */
  written_at: number;
  /** How many jumps of that clock the stored times have been adjusted for. */
  clock_jumps: number;
}

export interface Schema {
  log_head: Head;
  event: EventRow;
  event_tag: { term: string; seq: number };
  /** `rowid` and `rank` are FTS5's names. PostgreSQL's table is made to match. */
  event_search: { rowid: number; words: string };
  identity: RecordRow;
  channel: RecordRow;
  delivery: DeliveryRow;
  budget: RecordRow;
  lease: RecordRow & { state: string };
  file_lease: RecordRow & { state: string };
  command: RecordRow & { pending_for: string | null; kept_until: number };
  link: RecordRow & { state: string | null; open_by: string | null; due_at: number };
  notifier: RecordRow & { person: string };
  allowed_origin: RecordRow & { state: string };
  notification: RecordRow & { topic: string; waiting_for: string | null; due_at: number };
  workflow: WorkflowRow;
  run: RecordRow & { seed: string; began_at: number; under_way_in: string | null; due_at: number };
  file: RecordRow & { sha256: string | null; check_at: number | null };
  file_chunk: { file: string; place: number; bytes: Uint8Array };
  upload: RecordRow & { file: string; uploader: string };
  message_file: RecordRow & { file: string; message: string; channel: string };
  step_turn: StepColumns & { ask: string; channel: string; started_at: number };
  step: StepColumns & { place: number };
  task: TaskRow;
  task_branch: RecordRow & { task: string; owner: string; landed_as: string | null };
  revision: RecordRow & { task: string };
  kept_answer: RecordRow;
  turn_usage: TurnUsageRow;
  reminder: RecordRow & { state: string | null; due_at: number | null };
  last_answer: RecordRow;
  last_error: RecordRow;
  history: RecordRow;
  dismissal: RecordRow;
  throttle: RecordRow;
  read_position: RecordRow;
  seen_tasks: RecordRow;
  rotation: RecordRow;
  restoration: RecordRow;
  token_use: RecordRow;
  retention: RecordRow;
  audit_entry: AuditRow;
  damaged_record: RecordRow & { found_at: number };
}
