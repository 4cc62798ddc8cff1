"""The settings of an app that say where its traces are."""

from typing import Annotated

from adk_inspect.config.base import SQLITE_FORM, Section, location


class TraceSettings(Section):
    traces: Annotated[str, location(SQLITE_FORM)] | None = None
    trace_url: str | None = None
