// The answers that these pages read, as /inspect/v1/openapi.json describes them.

import type { Api } from "./api.js";

export type Level = "metadata" | "redacted" | "raw";
export type Tone = "neutral" | "accent" | "ok" | "warn" | "bad" | "raw";
export type Values = Record<string, unknown>;

/** What the `render` of a page module is given. */
export interface Page {
  /** The route's name in routes.js. */
  name: string;
  params: Record<string, string>;
  query: Record<string, string | undefined>;
  me: Me;
  /** Sends the address's ticket and grant. Its requests end with the page. */
  api: Api;
  /** Aborted when the reader leaves the page. */
  signal: AbortSignal;
}

export interface Me {
  email: string;
  roles: string[];
  permissions: string[];
  apps: { name: string; artifacts: boolean; traces: boolean }[];
  dashboards: boolean;
  breakGlass: boolean;
  unavailable: string[];
  local: {
    personas: { email: string; roles: string[] }[];
    tickets: { id: string; subject: string }[];
  } | null;
}

export interface Ticket {
  id: string;
  app: string;
  user: string;
  session: string | null;
}

export interface Session {
  id: string;
  lastUpdateTime: string | null;
}

export interface ToolCall {
  id: string | null;
  name: string;
  args: Values;
  status: "ok" | "failed" | "waiting" | "unmatched" | "unknown";
  resultEventId: string | null;
  durationMs: number | null;
}

export interface ToolResult {
  id: string | null;
  name: string;
  result: Values;
  status: "ok" | "failed" | "waiting";
  callEventId: string | null;
}

export interface TimelineEvent {
  id: string;
  invocationId: string | null;
  author: string | null;
  at: string | null;
  kind: "message" | "tool_call" | "tool_result" | "final" | "error" | "system" | "unreadable";
  text: string | null;
  thought: string | null;
  attachments: { type: string; mimeType: string | null; size: number | null }[];
  toolCalls: ToolCall[];
  toolResults: ToolResult[];
  toolErrors: string[];
  stateKeysChanged: string[];
  artifactVersions: Record<string, number>;
  transferTo: string | null;
  escalate: boolean;
  error: { code: string | null; message: string | null } | null;
  branch: string | null;
  tokens: Record<"input" | "output" | "thoughts" | "cached" | "total", number | null> | null;
  partial: boolean;
  rewound: boolean;
  compacted: boolean;
  system: "compaction" | "rewind" | "damaged" | "too_large" | null;
  traceUrl: string | null;
}

export interface Finding {
  type: string;
  eventIds: string[];
  tool: string | null;
  message: string;
}

export interface Timeline {
  level: Level;
  events: TimelineEvent[];
  findings: Finding[];
  unavailable: string[];
  nextCursor: string | null;
}

export interface StateChange {
  key: string;
  scope: "session" | "user" | "app";
  before: unknown;
  beforeKnown: boolean;
  after: unknown;
  cleared: boolean;
}

export interface State {
  level: Level;
  atEventId: string | null;
  eventsReplayed: number;
  replayed: Values;
  changes: StateChange[];
  current: Values;
  shared: { user: Values; app: Values };
  unavailable: string[];
}

export interface ArtifactVersion {
  version: number;
  size: number;
  mimeType: string | null;
  createdAt: string | null;
  status: "stored" | "reference" | "removed";
  downloadUrl: string | null;
}

export interface Artifact {
  id: string;
  name: string;
  scope: "session" | "user";
  versions: ArtifactVersion[];
}

export interface BreakGlass {
  id: string;
  status: "pending" | "approved" | "denied" | "revoked" | "expired";
  requester: string;
  app: string;
  user: string;
  session: string;
  reason: string;
  minutes: number;
  requestedAt: string;
  expiresAt: string;
  decidedBy: string | null;
  decidedAt: string | null;
  revokedBy: string | null;
  revokedAt: string | null;
}

export interface AuditRecord {
  at: string;
  requestId: string;
  caller: string | null;
  endpoint: string;
  operation: string;
  outcome: "allowed" | "denied";
  reason: string;
  level: Level | null;
  ticket: string | null;
  breakGlassId: string | null;
  app: string | null;
  user: string | null;
  session: string | null;
  eventId: string | null;
  artifact: string | null;
  artifactVersion: number | null;
  detail: Record<string, string>;
}
