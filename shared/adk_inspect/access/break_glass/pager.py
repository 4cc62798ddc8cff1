"""Tells a second person that somebody asks for access."""

import html
import os
from typing import Any

from adk_inspect.access.break_glass.model import Request
from adk_inspect.common.problems import SetupError, Unavailable
from adk_inspect.config.audit import BreakGlass
from adk_inspect.config.base import check_web_url
from adk_inspect.outbound.http_session import http_session
from adk_inspect.outbound.json_http import fetch

URL_VARIABLE = "ADK_INSPECT_PAGE_URL"  # a Slack webhook's address is itself the secret
ROUTING_KEY_VARIABLE = "ADK_INSPECT_PAGERDUTY_KEY"


class Pager:
    def __init__(self, settings: BreakGlass, timeout: float) -> None:
        self._settings, self._timeout = settings, timeout
        try:
            self._url = settings.page_url or check_web_url(os.environ[URL_VARIABLE].strip())
        except KeyError:
            raise SetupError(f"Set break_glass.page_url, or {URL_VARIABLE}.") from None
        except ValueError as error:
            raise SetupError(f"{URL_VARIABLE} {error}.") from None
        self._routing_key = os.environ.get(ROUTING_KEY_VARIABLE, "").strip()
        if settings.page_format == "pagerduty" and not self._routing_key:
            raise SetupError(f"Set {ROUTING_KEY_VARIABLE} to the PagerDuty integration key.")

    def page(self, request: Request, masked_reason: str) -> None:
        """Returns only once the receiver has accepted the page. It never names the customer."""
        message = self._message(request, masked_reason)
        with http_session() as session:
            answer = fetch(session, "POST", self._url, self._timeout, 0, json=message)
        if not 200 <= answer.status < 300:
            raise Unavailable(
                "pager_unavailable",
                f"The pager answered {answer.status}, so the request was not made.",
                "Try again. If it lasts, ask an operator to check the pager's settings.",
            )

    def _message(self, request: Request, reason: str) -> dict[str, Any]:
        site = self._settings.site_url
        link = f"{site.rstrip('/')}/#/break-glass" if site else None
        problem, what = request.problem, "one session"
        if problem:
            what = f"{len(request.conversations)} conversation(s) with {request.users} customer(s)"
        summary = (
            f"{request.by} asks for {request.minutes} minutes of {request.level} access"
            f" to {what} of {request.app} (request {request.id})"
        )
        details = {
            "id": request.id,
            "requester": request.by,
            "app": request.app,
            # Some agents build a session's id from the user's address.
            "session": "[EMAIL]" if "@" in (request.session or "") else request.session,
            "level": request.level,
            "problem": problem and problem.id,
            "users": request.users,
            "minutes": request.minutes,
            "reason": reason,
            "url": link,
        }
        match self._settings.page_format:
            case "slack":
                # Escaped and unformatted, so that a reason cannot mention a channel or fake a link.
                lines = [summary, f"Reason: {reason}", *([f"Decide at {link}"] if link else [])]
                text = html.escape("\n".join(lines), quote=False)
                return {"text": text, "mrkdwn": False, "unfurl_links": False}
            case "pagerduty":
                return {
                    "routing_key": self._routing_key,
                    "event_action": "trigger",
                    "dedup_key": request.id,
                    "payload": {
                        "summary": summary,
                        "source": "adk-inspect",
                        "severity": "critical",
                        "custom_details": details,
                    },
                    "links": [{"href": link, "text": "Approve or deny"}] if link else [],
                }
            case _:
                return {"formatVersion": 1, "type": "break_glass_requested", **details}
