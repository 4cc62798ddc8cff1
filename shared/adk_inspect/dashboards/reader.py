"""The run store as a handler gets it: one app's rows, and no text that a recorder let through."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, get_args

from adk_inspect.common.keys import KEY_VARIABLE
from adk_inspect.common.problems import SetupError
from adk_inspect.config import Config
from adk_inspect.config.dashboards import Dashboards
from adk_inspect.dashboards.engine import open_engine
from adk_inspect.dashboards.queries import CHECKED_COLUMNS, Engine, QueryRow, Vocabulary
from adk_inspect.dashboards.selection import Selection
from adk_inspect.ledger.findings import LOOP_REPEATS
from adk_inspect.redaction.names import shown_id
from adk_inspect.runs import names
from adk_inspect.runs.problems import PROBLEM_KINDS
from adk_inspect.runs.schema import Reason
from adk_inspect.runs.settings import AppRules

MOST_ROWS = 5000
NO_TOOL, ANY_TOOL = "[none]", "[any]"
_MOST_WORDS = 5000  # Rarer ones are hidden unchecked.
_CODE_COLUMNS = ("error_code", "failure_class")
_CHECKED_FILTERS: dict[str, Vocabulary] = {
    **CHECKED_COLUMNS,
    "transfer_from": "names",
    "failed_tool": "names",
    "slow_tool": "names",
    "problem_tool": "names",
}
_USUAL: dict[str, Any] = {
    "max_rows": MOST_ROWS + 1,
    "loop_repeats": LOOP_REPEATS,
    "reasons": [*get_args(Reason)],
    "problem_kinds": PROBLEM_KINDS,
}


def dashboard_settings(config: Config) -> Dashboards:
    if config.dashboards is None:
        raise SetupError("No run store is configured. Set `store` under [dashboards].")
    return config.dashboards


class RunStore:
    """Every app's rows."""

    def __init__(self, config: Config) -> None:
        self._settings = dashboard_settings(config)
        self.engine = open_engine(self._settings.store)
        self._rules = {app: AppRules.of(config, app) for app in config.apps}
        self._code_checks = {app: _code_check(rules) for app, rules in self._rules.items()}

    def of_app(self, app: str) -> "AppRuns":
        return AppRuns(self.engine, app, self._settings, self._rules[app], self._code_checks[app])


def _code_check(rules: AppRules) -> Callable[[str], str]:
    """Anybody can have made up a code, so it is judged as text, in the app's languages."""
    return lru_cache(_MOST_WORDS)(lambda code: rules.name_check().plain(code))


class AppRuns:
    """A name or a code that may not be shown is `[unknown]` to a filter and to a count alike, so
    that neither can tell what was stored. That takes a further query, made only when needed."""

    def __init__(
        self,
        engine: Engine,
        app: str,
        settings: Dashboards,
        rules: AppRules,
        check_code: Callable[[str], str],
    ) -> None:
        self.settings, self._rules = settings, rules
        self.key = b""
        """The hashing key. A handler sets it before it shows an id."""
        self._engine, self._app = engine, app
        self._checks: dict[Vocabulary, Callable[[str], str]] = {
            "names": names.developers_name,
            "codes": check_code,
        }

    def rows(self, query: str, selection: Selection, **parameters: Any) -> list[QueryRow]:
        if any(
            value not in (None, NO_TOOL, ANY_TOOL) and not self._is_readable(vocabulary, value)
            for name, value in parameters.items()
            if (vocabulary := _CHECKED_FILTERS.get(name))
        ):
            parameters |= self._readable_words(selection)
        return [
            row
            | {name: self._checks["codes"](row[name]) for name in _CODE_COLUMNS if row.get(name)}
            for row in self._query(query, selection, parameters)
        ]

    def groups(self, query: str, selection: Selection, **parameters: Any) -> list[QueryRow]:
        """Rows that count by names or codes. All that are hidden count as one."""
        found = self._query(query, selection, parameters)
        if all(
            row.get(column) in (None, names.UNKNOWN) or self._is_readable(vocabulary, row[column])
            for row in found
            for column, vocabulary in CHECKED_COLUMNS.items()
        ):
            return found
        return self._query(query, selection, parameters | self._readable_words(selection))

    def id(self, value: str) -> str:
        """As the timeline shows it: one that holds something personal has a stand-in."""
        if not self.key:
            raise LookupError("ids cannot be shown without the hashing key")
        return shown_id(value, self._rules.masker, self.key)

    def warnings(self, selection: Selection, *, of_customers: bool = False) -> list[str]:
        found = self._engine.warnings(self._app, selection.since, selection.until)
        if of_customers and (count := self._query("unhashed", selection, {})[0]["run_count"]):
            found = [
                *found,
                f"{count:,} run(s) were recorded without {KEY_VARIABLE}, so each of their"
                " conversations counts as a customer of its own. Give the agents that key.",
            ]
        return found

    def _is_readable(self, vocabulary: Vocabulary, word: str) -> bool:
        return word != names.UNKNOWN and self._checks[vocabulary](word) == word

    def _readable_words(self, selection: Selection) -> dict[str, list[str]]:
        found = self._query("vocabulary", selection, {"max_rows": _MOST_WORDS})
        return {
            f"readable_{vocabulary}": [
                row["word"]
                for row in found
                if row["vocabulary"] == vocabulary and self._is_readable(vocabulary, row["word"])
            ]
            for vocabulary in self._checks
        }

    def _query(self, name: str, selection: Selection, parameters: dict[str, Any]) -> list[QueryRow]:
        return self._engine.query(name, _USUAL | parameters | vars(selection) | {"app": self._app})
