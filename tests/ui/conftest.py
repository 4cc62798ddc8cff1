from contextlib import ExitStack

import pytest

from adk_inspect.local.demo.app import demo_app
from tests.support.browser import chromium, signed_in, why_no_chromium
from tests.support.pager import receiving_pages


# Playwright keeps an event loop running, which would break `asyncio.run` in later modules.
@pytest.fixture(scope="module")
def browser():
    if reason := why_no_chromium():
        pytest.skip(reason)
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a tab on a `LocalApp`. The test fails if anything goes wrong in the page."""
    tabs = []
    with ExitStack() as stack:

        def open_tab(app, **options):
            tabs.append(stack.enter_context(signed_in(browser, app, **options)))
            return tabs[-1]

        yield open_tab
        assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def tab(visit, demo_folder):
    """A tab on a copy of the demo."""
    return visit(demo_app(demo_folder))


@pytest.fixture
def pager():
    with receiving_pages() as receiver:
        yield receiver
