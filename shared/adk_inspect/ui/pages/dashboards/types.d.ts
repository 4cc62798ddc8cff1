// The answers of the `dashboards` function.

/** The query with which `/runs` lists the runs behind a figure. */
export type RunsQuery = Record<string, string>;
export type Outcome = "answered" | "paused" | "model_error" | "failed" | "cancelled" | "unanswered";

export interface Panel<Row> {
  since: string;
  until: string;
  generatedAt: string;
  note: string;
  rows: Row[];
  truncated: boolean;
  warnings: string[];
}

export interface Interval {
  low: number;
  high: number;
}

export interface Version {
  agentVersion: string;
  firstRunAt: string;
  runs: number;
  answered: number;
  answeredRuns: number;
  answeredInterval: Interval;
  looping: number;
  loopingRuns: number;
  loopingInterval: Interval;
  p95ToolCalls: number;
  repeatedTool: string | null;
  repeatedToolRuns: number;
  runsQuery: RunsQuery;
  notAnsweredQuery: RunsQuery;
  loopingQuery: RunsQuery;
  repeatedToolQuery: RunsQuery | null;
  p95Query: RunsQuery;
}

export interface Cell {
  agentVersion: string;
  since: string;
  bucketSeconds: number;
  toolCalls: number;
  orMore: boolean;
  runs: number;
  runsQuery: RunsQuery;
}

interface Counted {
  count: number;
  runsQuery: RunsQuery;
}

export interface Pair extends Counted {
  first: string;
  second: string;
}

export interface Transfer extends Counted {
  source: string;
  target: string;
}

export interface Failure extends Counted {
  tool: string | null;
  errorCode: string;
  runs: number;
}

export interface Waits {
  agentVersion: string;
  runs: number;
  modelMs: number;
  firstModelMs: number;
  toolMs: number;
  runsQuery: RunsQuery;
}

export interface Health {
  runs: number;
  evictedRuns: number;
  droppedRuns: number;
  hookErrors: number;
  latestRunAt: string | null;
  evictedQuery: RunsQuery;
}

export interface Run {
  runId: string;
  invocationId: string;
  parentRunId: string | null;
  sessionId: string;
  traceId: string | null;
  traceUrl: string | null;
  userHash: string | null;
  agentVersion: string;
  source: string;
  startedAt: string;
  durationMs: number;
  events: number;
  modelTurns: number;
  toolCalls: number;
  maxRepeat: number;
  repeatedTool: string | null;
  looping: boolean;
  agentPath: string[];
  outcome: Outcome;
  errorCode: string | null;
  failureClass: string | null;
  tokens: Record<"input" | "output" | "thinking" | "cached" | "toolUse", number>;
  evicted: boolean;
}

export interface Step {
  seq: number;
  offsetMs: number;
  gapMs: number;
  waitedOn: "model" | "tool" | null;
  author: string;
  branch: string | null;
  kind:
    "tool_call" | "tool_result" | "transfer" | "pause" | "answer" | "error" | "cancel" | "other";
  tool: string | null;
  transferTo: string | null;
  failed: boolean;
  errorCode: string | null;
}

export interface RunDetail extends Run {
  steps: Step[];
  stepsOmitted: number;
  children: Run[];
  unavailable: string[];
  warnings: string[];
}
