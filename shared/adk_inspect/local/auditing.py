"""Records the reads of a command that uses its operator's own access to a store."""

import uuid
from datetime import UTC, datetime

from adk_inspect.access.decision import Decision
from adk_inspect.audit.record import AuditRecord
from adk_inspect.pipeline.backends import AUDIT
from adk_inspect.pipeline.services import Services


def audit_command(services: Services, caller: str, operation: str, decision: Decision) -> None:
    """The decision's reason is the command's name. If this raises, the read must not be made."""
    record = AuditRecord(
        at=datetime.now(UTC),
        request_id=uuid.uuid4().hex,
        caller=caller,
        endpoint=decision.reason,
        operation=operation,
        outcome="allowed",
        reason=decision.reason,
        level=decision.level,
        **decision.scope._asdict(),
    )
    services.call(AUDIT, None, lambda trail: trail.write(record))
