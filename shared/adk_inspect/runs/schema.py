"""The stored rows, as plain data: the one definition behind BigQuery's tables and local files.

Agents are upgraded after the stack, and at different times. A reader leaves out any row whose
`format_version`, `outcome`, `kind` or `waited_on` it does not know. So format 1 grows only by
optional columns and by new tables, and those four never take a new value.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from adk_inspect.ledger import outcomes

FORMAT_VERSION = 1
TOKEN_KINDS = ("input", "output", "thinking", "cached", "tool_use")

TableRow = dict[str, Any]
"""A row of one of `TABLES`, by column name."""
Outcome = outcomes.Outcome
StepKind = Literal[
    "tool_call", "tool_result", "transfer", "pause", "answer", "error", "cancel", "other"
]
Wait = Literal["model", "tool"]
Source = Literal["recorder", "analytics", "sessions"]
ResultVerdict = Literal["ok", "failed", "declined"]
Reason = Literal[
    "timeout", "rate_limited", "unavailable", "not_found", "refused", "invalid", "other"
]
Cause = Literal[
    "wrong_action",
    "missing_action",
    "wrong_information",
    "tool_failure",
    "gave_up",
    "not_the_agent",
    "false_alarm",
]


class RunRows(NamedTuple):
    """All that is stored of one run."""

    run: TableRow
    steps: list[TableRow]
    usage: list[TableRow]


@dataclass(frozen=True)
class Column:
    name: str
    type: Literal["STRING", "INTEGER", "FLOAT", "BOOLEAN", "TIMESTAMP"]
    description: str
    required: bool = True


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    """Rows that agree on these columns are one row, however often they were written."""
    partition_by: str
    """Partitions are UTC days of this column. Every query filters on it."""
    cluster_by: tuple[str, ...]
    keep_days: int
    preference: str
    """An ORDER BY clause that puts first the copy of a row that counts."""
    additions: tuple[Column, ...] = ()
    """Columns that came after the table did. A row without them is whole, and they are unknown."""

    @property
    def all_columns(self) -> tuple[Column, ...]:
        return self.columns + self.additions

    def bigquery_schema(self) -> list[dict[str, str]]:
        """The columns in the JSON form of BigQuery's API."""
        return [
            {
                "name": column.name,
                "type": column.type,
                "mode": "REQUIRED" if column.required else "NULLABLE",
                "description": column.description,
            }
            for column in self.all_columns
        ]


_FORMAT = Column("format_version", "INTEGER", "Always 1.")
_COMMON = (
    _FORMAT,
    Column("app", "STRING", "The ADK app name."),
    Column("agent_version", "STRING", "The release of the agent."),
)
_REVISION = Column("revision", "INTEGER", "From 1. A corrected copy has a higher one.", False)
_OF_RUN = (
    Column("run_id", "STRING", "The run."),
    Column("run_started_at", "TIMESTAMP", "The run's started_at, exactly."),
)
_TOKENS = (
    Column("input_tokens", "INTEGER", "Prompt tokens, cached ones included."),
    Column("output_tokens", "INTEGER", "Response tokens."),
    Column("thinking_tokens", "INTEGER", "Thought tokens."),
    Column("cached_tokens", "INTEGER", "Prompt tokens served from a cache."),
    Column("tool_use_tokens", "INTEGER", "Prompt tokens from the model's built-in tools."),
)

RUNS = Table(
    name="runs",
    key=("run_id",),
    partition_by="started_at",
    cluster_by=("app", "agent_version"),
    keep_days=400,
    preference="ended_at DESC, evicted, revision DESC",
    columns=(
        *_COMMON,
        Column("run_id", "STRING", "Unique. A resumed invocation is a new run."),
        Column("invocation_id", "STRING", "ADK's invocation id."),
        Column("parent_run_id", "STRING", "The run that used this agent as a tool.", False),
        Column("session_id", "STRING", "The stored session; for a child run, its parent's."),
        Column("trace_id", "STRING", "32 hex digits, if the run was traced.", False),
        Column("user_hash", "STRING", "A keyed hash of the app and user id.", False),
        Column("source", "STRING", "recorder, analytics or sessions."),
        Column("started_at", "TIMESTAMP", "When the run began."),
        Column("ended_at", "TIMESTAMP", "When it closed; if evicted, its last sign of life."),
        Column("events", "INTEGER", "Events from agents, partial ones left out."),
        Column("model_turns", "INTEGER", "Whole model responses, error codes included."),
        Column("tool_calls", "INTEGER", "Calls that a model made, transfers included."),
        Column("max_repeat", "INTEGER", "Most calls with one agent, tool and arguments."),
        Column("repeated_tool", "STRING", "The tool of that call, if it was repeated.", False),
        Column("agent_path", "STRING", "Agents in the order that they took over, joined by >."),
        Column("outcome", "STRING", "How the run ended."),
        Column("error_code", "STRING", "The code of the error that ended it.", False),
        Column("failure_class", "STRING", "The class of the exception that ended it.", False),
        *_TOKENS,
        Column("evicted", "BOOLEAN", "The run never closed, and was written as it stood."),
        Column("steps_omitted", "INTEGER", "Steps past the limit of a run. Counts include them."),
    ),
    additions=(
        _REVISION,
        Column("root_invocation_id", "STRING", "The turn of the stored session.", False),
        Column("problems", "INTEGER", "Findings that are problems. Null if not judged.", False),
        Column("findings", "STRING", "Each SEVERITY/TYPE/TOOL once, joined by spaces.", False),
        Column("handed_off", "BOOLEAN", "A tool that hands over to a person succeeded.", False),
        Column("answer_ms", "FLOAT", "Time from the start to the last answer.", False),
        Column("models", "INTEGER", "How many rows it has in usage.", False),
        Column("rules", "STRING", "Names the rules and settings that gave its findings.", False),
        Column("outcome_known", "BOOLEAN", "False if its source cannot tell its outcome.", False),
    ),
)

STEPS = Table(
    name="steps",
    key=("run_id", "seq"),
    partition_by="run_started_at",
    cluster_by=("app", "agent_version", "kind"),
    keep_days=90,
    preference="revision DESC, occurred_at DESC, kind DESC",
    columns=(
        *_COMMON,
        *_OF_RUN,
        Column("in_root_run", "BOOLEAN", "The run has no parent."),
        Column("seq", "INTEGER", "The position in the run, from 0."),
        Column("occurred_at", "TIMESTAMP", "When the step was seen."),
        Column("gap_ms", "FLOAT", "Time since the last step of its branch, or the run's start."),
        Column("waited_on", "STRING", "What the gap was spent on: model or tool.", False),
        Column("author", "STRING", "The agent."),
        Column("branch", "STRING", "ADK's branch.", False),
        Column("kind", "STRING", "What happened."),
        Column("tool", "STRING", "The tool called, or answering.", False),
        Column("previous_tool", "STRING", "For a call, the one before it in its branch.", False),
        Column("transfer_to", "STRING", "For a transfer, the agent that took over.", False),
        Column("failed", "BOOLEAN", "A failed tool result, or an error."),
        Column("error_code", "STRING", "Set once for each failure.", False),
    ),
    additions=(
        _REVISION,
        Column("verdict", "STRING", "For a result: ok, failed or declined.", False),
        Column("duration_ms", "FLOAT", "For a result, the call's own time, if known.", False),
        Column("rules", "STRING", "Names the rules and settings that gave its verdict.", False),
        Column("reason", "STRING", "For a failed result, one of a few fixed words.", False),
        Column("reason_hash", "STRING", "A keyed hash of its message without values.", False),
    ),
)

USAGE = Table(
    name="usage",
    key=("run_id", "model"),
    partition_by="run_started_at",
    cluster_by=("app", "agent_version"),
    keep_days=400,
    preference="turns DESC, revision DESC",
    columns=(
        *_COMMON,
        *_OF_RUN,
        Column("model", "STRING", "The model's name, or [unknown]."),
        Column("turns", "INTEGER", "Its whole responses in the run."),
        *_TOKENS,
    ),
    additions=(_REVISION,),
)

LOSSES = Table(
    name="losses",
    key=("report_id",),
    partition_by="reported_at",
    cluster_by=("app",),
    keep_days=400,
    preference="reported_at",
    columns=(
        *_COMMON,
        Column("report_id", "STRING", "Unique."),
        Column("reported_at", "TIMESTAMP", "When the first of these losses happened."),
        Column("dropped_runs", "INTEGER", "Runs not written, or not whole, since the last report."),
        Column("hook_errors", "INTEGER", "Faults inside the recorder since the last report."),
    ),
    additions=(Column("dropped_scores", "INTEGER", "Scores not written since then.", False),),
)

# A score names no release. It belongs to the one that served the conversation, which whoever gave
# the score may not know. Of a conversation's scores with one name, the latest counts.
SCORES = Table(
    name="scores",
    key=("score_id",),
    partition_by="scored_at",
    cluster_by=("app", "name"),
    keep_days=400,
    preference="scored_at",
    columns=(
        _FORMAT,
        Column("app", "STRING", "The ADK app name. If null, any app with that session.", False),
        Column("score_id", "STRING", "Unique."),
        Column("session_id", "STRING", "The conversation."),
        Column("user_hash", "STRING", "As in runs. If null, any user with that session.", False),
        Column("name", "STRING", "What was scored, such as csat."),
        Column("value", "FLOAT", "Any finite number. Higher is better."),
        Column("scored_at", "TIMESTAMP", "When it was recorded or imported."),
    ),
)

# Like a score, a verdict names no release. It belongs to the run of its event.
VERDICTS = Table(
    name="verdicts",
    key=("app", "session_id", "user_hash", "event_id"),
    partition_by="event_at",
    cluster_by=("app", "session_id"),
    keep_days=400,
    preference="given_at DESC",
    columns=(
        _FORMAT,
        Column("app", "STRING", "The ADK app name."),
        Column("session_id", "STRING", "The conversation."),
        Column("user_hash", "STRING", "As in runs, but under the functions' key."),
        Column("invocation_id", "STRING", "That of the event's run."),
        Column("event_id", "STRING", "The event, as the timeline shows its id."),
        Column("event_at", "TIMESTAMP", "The time of the event."),
        Column("cause", "STRING", "What support found, from a fixed list."),
        Column("tool", "STRING", "The tool, if the event is a call or its result.", False),
        Column("finding", "STRING", "SEVERITY/TYPE/TOOL of what the rules found there.", False),
        Column("finding_event_id", "STRING", "Its last event, if this event is one of it.", False),
        Column("alike", "INTEGER", "How many such findings the run has."),
        Column("given_at", "TIMESTAMP", "Of one event's verdicts, the latest counts."),
    ),
)

# The instance that sees a problem mended may not be the one that wrote its run, and cannot read it.
MENDS = Table(
    name="mends",
    key=("session_id", "invocation_id", "finding"),
    partition_by="event_at",
    cluster_by=("app",),
    keep_days=400,
    preference="event_at",
    columns=(
        _FORMAT,
        Column("app", "STRING", "The ADK app name."),
        Column("session_id", "STRING", "The conversation."),
        Column("invocation_id", "STRING", "That of the earlier run."),
        Column("event_at", "TIMESTAMP", "The time of that run's first event."),
        Column("finding", "STRING", "SEVERITY/TYPE/TOOL of a finding that no longer holds."),
        Column("became", "STRING", "The finding that took its place, if any.", False),
    ),
)

TABLES = (RUNS, STEPS, USAGE, LOSSES, SCORES, VERDICTS, MENDS)
