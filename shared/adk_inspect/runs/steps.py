"""A run's step rows: their order, their gaps, and the branch and transfer that each belongs to."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from adk_inspect.redaction.names import LONGEST_BRANCH
from adk_inspect.runs import names
from adk_inspect.runs.schema import STEPS, StepKind, TableRow, Wait

MAX_STEPS = 2000
_MAX_PATH = 50
_BLANK = dict.fromkeys(column.name for column in STEPS.all_columns) | {"failed": False}


@dataclass(slots=True)
class _Branch:
    """Parallel branches interleave, so each keeps its own place. A branch follows on from its
    ancestors and its descendants, and never from its siblings."""

    name: str
    """As ADK has it, which tells siblings apart. Only `label` may enter a row."""
    ancestors: tuple["_Branch", ...]
    last_at: float = 0.0
    last_below_at: float = 0.0
    label: str | None = None
    last_tool: str | None = None
    asked_transfer: tuple[TableRow, str] | None = None


class StepLog:
    """Call `move_to` for each event, then add its steps. Names must be fit for a row already."""

    def __init__(self, shared: TableRow, started_at: float) -> None:
        self.count = 0
        self._rows: list[TableRow] = []
        self.agent_path: list[str] = []
        self.last_at = started_at
        self._blank = _BLANK | shared  # Copying a row is several times quicker than building one.
        self._author = names.UNKNOWN
        self._branch = _Branch("", (), started_at)
        self._branches = {"": self._branch}
        self._gap = 0.0

    def move_to(
        self, at: float, author: str, branch: str | None, label: Callable[[str], str]
    ) -> None:
        self.last_at = max(at, self.last_at)
        self._author = author
        here = self._branch = self._find_branch((branch or "")[:LONGEST_BRANCH])
        if here.name and not here.label:
            here.label = label(here.name)
        previous = max(here.last_at, here.last_below_at)
        for ancestor in here.ancestors:
            previous = max(previous, ancestor.last_at)
            ancestor.last_below_at = self.last_at
        self._gap, here.last_at = self.last_at - previous, self.last_at

    def add(self, kind: StepKind, waited_on: Wait | None, tool: str | None = None) -> TableRow:
        author, here, path = self._author, self._branch, self.agent_path
        step = self._blank.copy()
        step["seq"], step["kind"], step["waited_on"] = self.count, kind, waited_on
        step["author"], step["branch"], step["tool"] = author, here.label, tool
        step["occurred_at"] = datetime.fromtimestamp(self.last_at, UTC)
        # The first step of an event carries its whole gap.
        step["gap_ms"], self._gap = milliseconds(self._gap), 0.0
        self.count += 1
        if self.count <= MAX_STEPS:
            self._rows.append(step)
        if kind == "tool_call":
            step["previous_tool"], here.last_tool = here.last_tool, tool
        if kind != "cancel":
            for branch in (here, *here.ancestors):
                if branch.asked_transfer and self._decides_transfer(*branch.asked_transfer, kind):
                    branch.asked_transfer = None
            if (not path or path[-1] != author) and len(path) < _MAX_PATH:
                path.append(author)
        return step

    def take(self) -> list[TableRow]:
        """The steps since the last time. One that may yet become a transfer will come again."""
        taken = self._rows
        self._rows = [asked[0] for b in self._branches.values() if (asked := b.asked_transfer)]
        return [*map(dict, taken)] if self._rows else taken

    def ask_transfer(self, target: str) -> None:
        """A model can name an agent that does not exist, so this counts once one takes over."""
        self._branch.asked_transfer = (self.add("other", None), target)

    def _decides_transfer(self, asked: TableRow, target: str, next_kind: StepKind) -> bool:
        # A workflow agent speaks only through its sub-agents.
        if self._author == target or (self._author != asked["author"] and next_kind != "error"):
            asked["kind"], asked["transfer_to"] = "transfer", names.developers_name(target)
            return True
        return next_kind != "other"

    def _find_branch(self, name: str) -> _Branch:
        if name not in self._branches:
            parent = self._find_branch(name.rpartition(".")[0])
            if len(self._branches) >= MAX_STEPS:
                return parent
            self._branches[name] = _Branch(name, (*parent.ancestors, parent))
        return self._branches[name]


def milliseconds(seconds: float) -> float:
    return round(max(seconds, 0) * 1e6) / 1000
