"""Puts sessions into each kind of store: through ADK wherever ADK Python writes that store."""

import asyncio
import inspect
import json
import uuid
from datetime import UTC, datetime

from google.adk.integrations.firestore.firestore_session_service import FirestoreSessionService
from google.adk.sessions import DatabaseSessionService, InMemorySessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.auth.credentials import AnonymousCredentials
from google.cloud import firestore

from adk_inspect.config.stores import StoreSettings
from tests.support.site import APP, SESSION, USER


class AdkWriter:
    """`setting` is the store as `sessions` names it; `lacks` is what it must report as missing."""

    lacks, knows_order = (), True

    def __init__(self, setting, make_service):
        self.setting, self.make_service = setting, make_service

    def write(self, events, session=SESSION, user=USER, app=APP, state=None):
        """Creates the session if need be, appends the events, and returns it as ADK reads it."""
        return asyncio.run(self._write(events, session, user, app, state))

    async def _write(self, events, session, user, app, state):
        service, ids = (
            self.make_service(),
            {"app_name": app, "user_id": user, "session_id": session},
        )
        stored = await service.get_session(**ids) or await service.create_session(
            **ids, state=state
        )
        for event in events:
            await service.append_event(stored, event.model_copy(deep=True))
        stored = await service.get_session(**ids)
        if inspect.isawaitable(closing := getattr(service, "close", lambda: None)()):
            await closing
        return stored


def sqlite(folder):
    path = folder / "sessions.db"
    return AdkWriter(f"sqlite:///{path}", lambda: SqliteSessionService(str(path)))


def database(url, setting=None):
    return AdkWriter(setting or url, lambda: DatabaseSessionService(url))


def on_server(server):
    """For a new database on a PostgreSQL or MariaDB server."""
    name = server.new_database()
    writer = database(server.url(name), server.url(name, role="reader"))
    writer.database, writer.knows_order = name, writer.setting.startswith("postgres")
    return writer


def checked(setting):
    return StoreSettings(sessions=setting).sessions


def firestore_python(root=None):
    project = f"p{uuid.uuid4().hex[:20]}"

    def service():
        client = firestore.AsyncClient(project=project, credentials=AnonymousCredentials())
        return FirestoreSessionService(client, root)

    writer = AdkWriter(f"firestore://{project}/(default){f'?root={root}' if root else ''}", service)
    writer.client = firestore.Client(project=project, credentials=AnonymousCredentials())
    return writer


class ExportWriter(AdkWriter):
    """A folder of sessions as `adk web` (camelCase) or `adk run` (snake_case) saves them."""

    def __init__(self, folder, *, camel=True):
        self.folder, self._camel, memory = folder / "exports", camel, InMemorySessionService()
        self.folder.mkdir()
        super().__init__(str(self.folder), lambda: memory)

    def write(self, events, session=SESSION, user=USER, app=APP, state=None):
        stored = super().write(events, session, user, app, state)
        stored.events += [event for event in events if event.partial]  # no service stores these
        self.path = (
            self.folder / f"{uuid.uuid5(uuid.NAMESPACE_URL, repr((app, user, session)))}.json"
        )
        self.path.write_text(stored.model_dump_json(by_alias=self._camel, exclude_none=self._camel))
        return stored


def write_export(folder, events, **fields):
    """An exported session with `events` exactly as given, for shapes that ADK will not write."""
    session = {"id": SESSION, "appName": APP, "userId": USER, "events": events} | fields
    (folder / "session.json").write_text(json.dumps(session), encoding="utf-8")


def java_time(seconds):
    """As Java's Instant prints: a fraction of 3 or 6 digits, or none if it is zero."""
    time = datetime.fromtimestamp(seconds, UTC)
    digits = "microseconds" if time.microsecond % 1000 else "milliseconds"
    return time.isoformat(timespec=digits if time.microsecond else "seconds").replace("+00:00", "Z")


class JavaWriter:
    """Builds the documents that ADK Java's Firestore service writes. Java itself is not run."""

    lacks = (
        "event_ids",
        "invocation_ids",
        "call_ids",
        "actions",
        "state_replay",
        "errors",
        "token_usage",
        "thought_marks",
    )

    def __init__(self):
        project = f"p{uuid.uuid4().hex[:20]}"
        self.client = firestore.Client(project=project, credentials=AnonymousCredentials())
        self.setting = f"firestore://{project}/(default)?layout=java"

    def write(self, events, session=SESSION, user=USER, app=APP, state=None):
        state = dict(state or {})
        document = self.client.document("adk-session", user, "sessions", session)
        for event in events:
            state |= event.actions.state_delta
            # A real id is random. Keeping the event's lets one suite name events in every store.
            document.collection("user-event").document(event.id).set(java_event(event, app, user))
        updated = java_time(events[-1].timestamp if events else datetime.now(UTC).timestamp())
        fields = {"id": session, "appName": app, "userId": user, "updateTime": updated}
        document.set(fields | {"state": state}, merge=True)


def java_event(event, app, user):
    parts = []
    for part in event.content.parts if event.content else ():
        kept = {"text": True, "function_call": {"name", "args"}, "file_data": True}
        kept["function_response"] = {"name", "response"}
        parts.append(
            json.loads(part.model_dump_json(include=kept, by_alias=True, exclude_none=True))
        )
    words = [word for part in parts for word in part.get("text", "").lower().split()]
    return {
        "author": user if event.author == "user" else event.author,
        "timestamp": java_time(event.timestamp),
        "appName": app,
        "userId": user,
        "keywords": words,
        "content": {"parts": parts},
    }
