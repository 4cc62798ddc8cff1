from contextlib import ExitStack

import pytest

from tests.support.bigquery_server import BigQueryServer
from tests.support.events import REFUND_POLICY
from tests.support.site import Site
from tests.support.trace_backends import CloudTraceServer, load_linked_dataset
from tests.support.tracing import Traced


@pytest.fixture
def schema():
    """Tests parametrize this to run under both of ADK's span schemas."""
    return 2


@pytest.fixture
def source():
    """Tests parametrize this to read the same spans from the cloud's sources."""
    return "sqlite"


@pytest.fixture
def traced(tmp_path, schema):
    return Traced(tmp_path, schema)


@pytest.fixture
def serve(traced, source, monkeypatch):
    """Makes an installation over the spans written so far. `site.server` is the stand-in."""
    with ExitStack() as stack:

        def make(app=(), **sections):
            server, setting = None, "sqlite:///spans.db"
            if source == "cloudtrace":
                server, setting = stack.enter_context(CloudTraceServer()), "cloudtrace://p"
                server.load(traced.rows)
                monkeypatch.setenv("ADK_INSPECT_TRACE_ENDPOINT", server.address)
            elif source == "bigquery":
                server, setting = stack.enter_context(BigQueryServer()), "bigquery://p/spans"
                load_linked_dataset(server, traced.rows)
                monkeypatch.setenv("ADK_INSPECT_BIGQUERY_ENDPOINT", server.address)
            site = Site(
                traced.folder, {"traces": setting, **REFUND_POLICY, **dict(app)}, **sections
            )
            site.server = server
            return site

        yield make
