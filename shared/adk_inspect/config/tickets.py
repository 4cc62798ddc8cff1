"""The `[tickets]` section."""

from typing import Annotated

from adk_inspect.config.base import Section, location


class Tickets(Section):
    source: Annotated[str, location({}, path=True)]
    require_assignee: bool = True
