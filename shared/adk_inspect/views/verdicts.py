"""What support found in a conversation."""

from datetime import datetime
from typing import Annotated

from adk_inspect.runs.schema import Cause
from adk_inspect.views.base import Unredacted, View
from adk_inspect.views.runs import Name


class VerdictView(View):
    event_id: Annotated[str, Unredacted("it was stored as the timeline shows it")]
    cause: Cause
    tool: Name | None
    given_at: datetime


class VerdictsView(View):
    verdicts: list[VerdictView]
