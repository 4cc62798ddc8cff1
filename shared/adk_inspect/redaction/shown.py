"""The types of what the redactor has let through. A view accepts stored content only as these."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import CoreSchema, core_schema


class Shown(str):
    """Text that the caller may read. Only this package makes one."""

    __slots__ = ()

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return _only(cls, core_schema.str_schema())


class ShownMap(dict[str, Any]):
    """Tool data or state, with every key and value treated."""

    __slots__ = ()

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return _only(cls, core_schema.dict_schema(core_schema.str_schema()))


class ShownList(list[Any]):
    __slots__ = ()


def _only(kind: type, sent_as: CoreSchema) -> CoreSchema:
    only = core_schema.is_instance_schema(kind)
    return core_schema.json_or_python_schema(sent_as, only, serialization=sent_as)


def check_value(value: object) -> object:
    """For a field that holds a state value of any type."""
    if not isinstance(value, Shown | ShownMap | ShownList | int | float | None):
        raise ValueError("has not passed the redactor")
    return value


def spaced(*parts: Shown) -> Shown:
    return Shown(" ".join(str(check_value(part)) for part in parts))


REDACTED, SHORTENED = Shown("[redacted]"), Shown("[shortened]")
NO_VALUES = ShownMap()
_MOST_IN_BRIEF, _LONGEST_IN_BRIEF = 60, 300


def brief(shown: ShownMap, *, with_hidden: bool = False) -> ShownMap:
    """No more than a few lines of it, and usually without the values that are hidden or empty."""
    room = _MOST_IN_BRIEF

    def items(values: Iterable[tuple[Any, Any]]) -> Iterator[tuple[Any, Any]]:
        nonlocal room
        for key, value in values:
            if room <= 0:
                yield key, SHORTENED
                return
            if isinstance(value, ShownMap):
                value = ShownMap(items(value.items()))
            elif isinstance(value, ShownList):
                value = ShownList(item for _, item in items(enumerate(value)))
            elif isinstance(value, Shown) and len(value) > _LONGEST_IN_BRIEF:
                value = Shown(f"{value[:_LONGEST_IN_BRIEF].rsplit(' ', 1)[0]} {SHORTENED}")
            if with_hidden or value not in (REDACTED, None, "", {}, []):
                room -= 1
                yield key, value

    return ShownMap(items(shown.items()))
