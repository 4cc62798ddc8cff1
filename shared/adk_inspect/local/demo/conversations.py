"""Plays the demo's stories through real ADK runners, into the files that `adk web` would write."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.adk.apps import App
from google.adk.apps.app import EventsCompactionConfig
from google.adk.artifacts import FileArtifactService
from google.adk.events import Event
from google.adk.platform.time import set_time_provider
from google.adk.plugins import BasePlugin
from google.adk.runners import Runner
from google.adk.sessions import Session
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai import types

from adk_inspect.adk.events import ABORTED
from adk_inspect.local.demo.looping import story_recorder
from adk_inspect.local.demo.model import ScriptedModel
from adk_inspect.local.demo.script import Story, Turn
from adk_inspect.local.demo.spans import StorySpans, ToolSuccess, story_spans
from adk_inspect.local.demo.stories import STORIES

APP = "billing"
_MODEL_SECONDS = 0.25


async def record(folder: Path) -> None:
    sessions = _NoLastWords(str(folder / "sessions.db"))
    for story in STORIES:
        await sessions.create_session(
            app_name=APP, user_id=story.user, session_id=story.session, state={"locale": "en-GB"}
        )
    with story_spans(folder / "spans.db") as spans:
        await asyncio.gather(*(_play(story, sessions, spans, folder) for story in STORIES))


async def _play(
    story: Story, sessions: SqliteSessionService, spans: StorySpans, folder: Path
) -> None:
    # ADK's clock is per task, so each story can take place at its own time in the past.
    set_time_provider(lambda: time.time() - story.age.total_seconds())
    model = ScriptedModel(latency=_MODEL_SECONDS)
    compaction = EventsCompactionConfig(compaction_interval=2, overlap_size=0)
    power = _PowerCut(spans)
    app = App(
        plugins=[power, ToolSuccess(), story_recorder(folder, story)],
        name=APP,
        root_agent=story.agent(model),
        events_compaction_config=compaction if story.compact else None,
    )
    artifacts = FileArtifactService(folder / "artifacts")
    async with Runner(app=app, session_service=sessions, artifact_service=artifacts) as runner:
        for turn in story.turns:
            model.replies += turn.replies
            await _take(turn, story, runner, power)


async def _take(turn: Turn, story: Story, runner: Runner, power: "_PowerCut") -> None:
    part = types.Part(text=turn.message) if turn.message else await _refusal(story, runner)
    message = types.Content(role="user", parts=[part])
    events = runner.run_async(user_id=story.user, session_id=story.session, new_message=message)

    async def run() -> list[str]:
        return [event.invocation_id async for event in events]

    with suppress(asyncio.CancelledError):
        power.turn, power.task = turn, asyncio.create_task(run())
        invocations = await power.task
        if turn.undone:
            await runner.rewind_async(
                user_id=story.user,
                session_id=story.session,
                rewind_before_invocation_id=invocations[0],
            )


async def _refusal(story: Story, runner: Runner) -> types.Part:
    session = await runner.session_service.get_session(
        app_name=APP, user_id=story.user, session_id=story.session
    )
    calls = (
        [call for event in session.events for call in event.get_function_calls()] if session else []
    )
    answer = types.FunctionResponse(
        id=calls[-1].id, name=calls[-1].name, response={"confirmed": False}
    )
    return types.Part(function_response=answer)


class _NoLastWords(SqliteSessionService):
    """ADK closes a cancelled run with an event. A process that dies gets no such chance."""

    async def append_event(self, session: Session, event: Event) -> Event:
        if event.error_code == ABORTED:
            return event
        return await super().append_event(session, event)


class _PowerCut(BasePlugin):
    """Cancels a run just before a tool or the model would answer, as a dying process does."""

    def __init__(self, spans: StorySpans) -> None:
        super().__init__("power_cut")
        self._spans = spans
        self.turn: Turn | None = None
        self.task: asyncio.Task[list[str]] | None = None

    async def _cut(self, moment: str) -> None:
        if self.turn and self.task and self.turn.dies_before == moment:
            self._spans.lose_open_spans()
            self.task.cancel()
            await asyncio.Event().wait()

    async def on_event_callback(self, *, event: Event, **_: Any) -> Event | None:
        """Returning the last words keeps them from the recorder too."""
        return event if event.error_code == ABORTED else None

    async def before_model_callback(self, **_: Any) -> None:
        await self._cut("model")

    async def before_tool_callback(self, **_: Any) -> None:
        await self._cut("tool")
