"""What an alert finds: one measure of one release, against its baseline."""

from dataclasses import dataclass
from typing import NamedTuple

from adk_inspect.config.dashboards import Alerts
from adk_inspect.dashboards.selection import Selection
from adk_inspect.dashboards.statistics import Sample, chance_of_excess, chance_of_lower_mean
from adk_inspect.runs.problems import problem_parts
from adk_inspect.views.dashboards import AlertVerdict, Measure

# A page is looked at, and wakes nobody, so it can point out what is this much likelier by chance.
_PAGE_LENIENCE = 5


class _Rule(NamedTuple):
    phrase: str
    unit: str
    lower_is_worse: bool = False
    share: float = 1
    """Its part of `significance`, which its tools or its scores then divide among them."""


# Those that have many subjects get a part of `significance`, so that false alarms stay few.
_RULES: dict[Measure, _Rule] = {
    "looping": _Rule("looped for {:.1%} of", "customers"),
    "answered": _Rule("always answered {:.1%} of", "customers", lower_is_worse=True),
    "problems": _Rule("problems for {:.1%} of", "customers", share=1 / 4),
    "new_problem": _Rule("is new, and touched {:.1%} of", "customers", share=1 / 4),
    "tool_failures": _Rule("failed for {:.1%} of", "customers who needed it", share=1 / 4),
    "tool_drift": _Rule("failed for {:.1%} of", "recent customers who needed it", share=1 / 4),
    "scores": _Rule("averaged {:.3g} among", "customers", lower_is_worse=True, share=1 / 4),
}


class Judgement(NamedTuple):
    verdict: AlertVerdict
    p_value: float | None = None
    looks_worse: bool = False


def judge(
    measure: Measure, new: Sample, old: Sample, settings: Alerts, *, runs: int, subjects: int = 1
) -> Judgement:
    """Only a change for the worse fires. `runs` counts those of the side that has fewer, and
    `subjects` the tools or scores that are judged together."""
    if not old.size:
        return Judgement("no_baseline")
    rule = _RULES[measure]
    higher, lower = (old, new) if rule.lower_is_worse else (new, old)
    if measure == "scores":
        p_value, scale = chance_of_lower_mean(new, old), abs(old.mean)
    else:
        hits = (round(higher.total), higher.size, round(lower.total), lower.size)
        p_value, scale = chance_of_excess(*hits), 1
    significance = settings.significance * rule.share / subjects
    matters = higher.mean - lower.mean >= settings.min_change * scale
    looks_worse = matters and p_value < significance * _PAGE_LENIENCE
    fewest = min(settings.min_sample, settings.min_runs)
    if runs < settings.min_runs or min(new.size, old.size) < fewest:
        return Judgement("too_few_runs", p_value, looks_worse)
    return Judgement("firing" if matters and p_value < significance else "ok", p_value, looks_worse)


@dataclass(frozen=True)
class Comparison:
    measure: Measure
    subject: str | None
    """The tool, the score's name, or the problem's id."""
    version: str
    judged: Selection
    sample: Sample
    previous_version: str | None
    previous: Sample
    judgement: Judgement
    rules_differ: bool = False
    """It has a baseline, but other rules judged that."""
    repeated_tool: str | None = None

    def sentence(self) -> str:
        rule = _RULES[self.measure]
        subject = self.subject
        if subject and self.measure == "new_problem":
            kind, tool, reason = problem_parts(subject)
            subject = kind + f" in {tool}" * bool(tool) + f" ({reason})" * bool(reason)
        what = " ".join(filter(None, [subject, rule.phrase.format(self.sample.mean)]))
        found = f"{self.version}: {what} {self.sample.size:,} {rule.unit}"
        if self.rules_differ:
            return (
                f"{found}. Other rules judged {self.previous_version}, so they are not compared."
                " Run `adk-inspect backfill --rejudge`."
            )
        if not self.previous.size:
            return f"{found}, with no baseline to compare it with."
        before = format(self.previous.mean, ".3g" if self.measure == "scores" else ".1%")
        is_own = self.previous_version == self.version
        where = "earlier ones" if is_own else f"in {self.previous_version}"
        tool = f" Most repeated: {self.repeated_tool}." if self.repeated_tool else ""
        return (
            f"{found}, against {before} of {self.previous.size:,} {where}"
            f" (p = {self.judgement.p_value:.2g}).{tool}"
        )

    def fields(self, app: str) -> dict[str, object]:
        """For logs and scripts."""
        return {
            "app": app,
            "measure": self.measure,
            "subject": self.subject,
            "verdict": self.judgement.verdict,
            "agentVersion": self.version,
            "rate": self.sample.mean,
            "runs": self.sample.size,
            "previousVersion": self.previous_version,
            "previousRate": self.previous.mean if self.previous.size else None,
            "previousRuns": self.previous.size,
            "pValue": self.judgement.p_value,
            "repeatedTool": self.repeated_tool,
            "message": f"{app} {self.sentence()}",
        }
