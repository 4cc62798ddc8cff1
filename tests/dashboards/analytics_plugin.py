"""ADK's real Agent Analytics plugin, keeping its rows in a list.

Only its transport is replaced: the Storage Write API, which has no stand-in, and pyarrow under it.
"""

import json
import sys
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import MagicMock

_STORAGE = "google.cloud.bigquery_storage_v1"
_TRANSPORT = (
    "pyarrow",
    _STORAGE,
    f"{_STORAGE}.services.big_query_write.async_client",
)


def _import_plugin():
    import_module("google.cloud.bigquery")  # It must not see the replacements.
    absent = {name: MagicMock() for name in _TRANSPORT if name not in sys.modules}
    sys.modules.update(absent)
    try:
        return import_module("google.adk.plugins.bigquery_agent_analytics_plugin")
    finally:
        for name in absent:
            del sys.modules[name]


_adk = _import_plugin()
SCHEMA = [field.to_api_repr() for field in _adk._get_events_schema()]


class AnalyticsPlugin(_adk.BigQueryAgentAnalyticsPlugin):
    def __init__(self, **settings):
        super().__init__("my-project", "analytics", config=_adk.BigQueryLoggerConfig(**settings))
        self.rows = []

    async def _lazy_setup(self, **_):
        self.parser = _adk.HybridContentParser(None, "", "", self.config.max_content_length)

    async def _get_loop_state(self):
        return SimpleNamespace(batch_processor=SimpleNamespace(append=self._append))

    async def _append(self, row):
        self.rows.append(row | {"attributes": json.loads(row["attributes"])})
