"""The `[redaction]` section."""

from pydantic import Field, field_validator

from adk_inspect.common.masking import compile_pattern
from adk_inspect.config.base import Section


class Redaction(Section):
    patterns: dict[str, str] = Field(default_factory=dict)
    identity_keys: tuple[str, ...] = ()
    strict: bool = False

    @field_validator("patterns")
    @classmethod
    def _compile(cls, patterns: dict[str, str]) -> dict[str, str]:
        for label, expression in patterns.items():
            compile_pattern(label, expression)
        return patterns
