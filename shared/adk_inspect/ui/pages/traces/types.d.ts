// The answers of the `traces` function, as /inspect/v1/openapi.json describes them.

import type { Values } from "../../lib/types.js";

export type Kind = "run" | "agent" | "model" | "tool" | "other";
export type Tokens = Record<"input" | "output" | "total", number> | null;

export interface Notice {
  code: string;
  message: string;
}

export interface Evaluation {
  name: string;
  score: number | null;
  label: string | null;
  explanation: string | null;
}

export interface Totals {
  start: string;
  durationMs: number;
  status: "ok" | "error";
  incomplete: boolean;
  spanCount: number;
  tokens: Tokens;
}

export interface Row extends Totals {
  name: string;
  agent: string | null;
  errorType: string | null;
  sessionId: string | null;
  invocationId: string | null;
  traceId: string;
  spanId: string | null;
  kind: Kind | null;
  traceCount: number;
  // These are known only where the user is.
  unproven?: string | null;
  input?: string | null;
  answer?: string | null;
  evaluations?: Evaluation[];
}

export interface Part {
  type:
    "text" | "instruction" | "thought" | "tool_call" | "tool_result" | "attachment" | "withheld";
  agent: string | null;
  text: string | null;
  name: string | null;
  data: Values | null;
  attachment: { type: string; mimeType: string | null; size: number | null } | null;
  reason: string | null;
}

export interface Message {
  role: "system" | "user" | "model" | "tool";
  parts: Part[];
}

export interface Span {
  spanId: string;
  parentSpanId: string | null;
  name: string;
  kind: Kind;
  depth: number;
  start: string;
  offsetMs: number;
  durationMs: number;
  status: "ok" | "error";
  errorType: string | null;
  orphan: boolean;
  late: boolean;
  sessionId: string | null;
  invocationId: string | null;
  eventId: string | null;
  tokens: Tokens;
  attributes: Record<string, string | number>;
  evaluations: Evaluation[];
  content: string;
  statusMessage: string | null;
  events: { name: string; at: string | null; attributes: Values }[];
  input: Message[];
  output: Message[];
  omittedMessages: number;
  tools: string[];
}

export interface Trace extends Row {
  spans: Span[];
  missing: { spanId: string | null; eventId: string | null; tool: string | null }[];
  notices: Notice[];
}

/** A span, or the place of a parent that never arrived, in the order that a tree is read. */
export interface Branch {
  id: string;
  span: Span | null;
  parent: Branch | null;
  depth: number;
  children: Branch[];
  /** Its place among its siblings, from 1. */
  position: number;
}

/** A drawing of a trace. */
export interface Drawing {
  element: HTMLElement;
  /** Marks a span, and brings it into view. */
  select: (span: Span) => void;
}
