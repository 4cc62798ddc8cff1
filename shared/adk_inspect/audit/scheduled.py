"""The scheduled access review. Its log lines are what Cloud Monitoring's policies match."""

from collections import deque
from datetime import UTC, datetime, timedelta

from werkzeug import Request, Response

from adk_inspect.audit import open_audit_trail
from adk_inspect.audit.acts import Acts
from adk_inspect.audit.review import WEEK, review_access
from adk_inspect.audit.scan import TrailScan
from adk_inspect.common.logs import log, log_failure
from adk_inspect.config import Config

MARKED_EVENT = "access_review_marked"
REVIEWED_EVENT = "access_reviewed"
FAILED_EVENT = "access_review_failed"
_DAY = timedelta(days=1)
_READING_SECONDS = 480  # the function is given 540
_IN_A_LINK = "%Y-%m-%dT%H:%M:%SZ"  # the alert links to the review of the same period


class ScheduledReview:
    """Cloud Scheduler calls it once a day, and IAM admits nobody else.

    More people can read logs than the trail, so neither they nor the answer name anybody.
    """

    def __init__(self, config: Config) -> None:
        self._rules = config.audit.review
        self._trail = open_audit_trail(config.audit, config.limits.timeout_seconds)

    def __call__(self, request: Request) -> Response:
        if request.method != "POST":
            return Response(status=405, headers={"Allow": "POST"})
        # To the hour, so that one run's day ends exactly where the next one's starts.
        until = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        period = {"since": f"{until - _DAY:{_IN_A_LINK}}", "until": f"{until:{_IN_A_LINK}}"}
        try:
            scan = TrailScan(lambda work: work(self._trail), seconds=_READING_SECONDS)
            acts = Acts(scan, trusted_until=until - _DAY)  # its own day comes from the records
            review = review_access(acts, self._rules, until - _DAY, until)
            # The page compares a week with the one before, so it needs those digests too.
            deque(acts.between(until - 2 * WEEK, until - _DAY - WEEK), maxlen=0)
            acts.keep_digests()
        except Exception as error:
            log_failure(FAILED_EVENT, error, **period)
            return Response(status=503)
        coverage = review.coverage.model_dump(mode="json")
        if marked := review.marked:
            kinds = sorted({f"{m.figure}:{m.kind}" for person in marked for m in person.marks})
            log("WARNING", MARKED_EVENT, marked=len(marked), marks=kinds, **period)
        if not review.coverage.complete or review.coverage.unreadable:
            log("ERROR", FAILED_EVENT, **period, **coverage)
            return Response(status=503)
        log("INFO", REVIEWED_EVENT, people=len(review.people), **period, **coverage)
        return Response(status=204)
