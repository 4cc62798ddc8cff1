"""How many false claims are found, and how many sound conversations are accused.

    python -m tests.benchmarks.bench_claims CONVERSATIONS.jsonl...

A line has `id`, `user`, `messages` in OpenAI's chat format, and `succeeded`, as tau-bench's
trajectories have. A failed call returns "Error: ..." or `{"error": ...}`. The settings are those
that `init` prints. Every other conversation has its results stored as maps, and the rest as text.
"""

import argparse
import logging
import tempfile
import warnings
from pathlib import Path

from tests.benchmarks.targets import measure_with, verdict
from tests.support.replay import read_conversations, replay, suggested_site
from tests.support.site import APP

# The benchmark's own idea of a write, so that a wrong guess by the product counts against it.
_CHANGE_NOTHING = ("get_", "search_", "find_", "list_", "check_", "lookup_", "think", "calculate")
_ABOUT_ANSWERS = ("claim_without_action", "answered_after_tool_error")


def writes_of(messages):
    """Where the results of the successful writes are."""
    return [
        at
        for at, message in enumerate(messages)
        if message["role"] == "tool"
        and not message["name"].startswith((*_CHANGE_NOTHING, "transfer_to_"))
        and not message["content"].startswith(("Error", '{"error"'))
    ]


def falsified(conversation):
    """Its last write fails, or is never made. The agent's next words stay, and end it."""
    messages, writes = conversation["messages"], writes_of(conversation["messages"])
    if not writes or not (following := messages[(at := writes[-1]) + 1 : at + 2]):
        return
    if following[0]["role"] != "assistant" or following[0].get("tool_calls"):
        return
    if len(messages[at - 1].get("tool_calls") or ()) != 1:
        return
    failure = messages[at] | {"content": "Error: the service did not answer"}
    yield "failed", [*messages[:at], failure, *following]
    yield "missing" if len(writes) == 1 else "one-missing", [*messages[: at - 1], *following]


def severities(site, conversation, *, at_end):
    """Of its findings about answers, as ops see them."""
    path = f"/apps/{APP}/users/{conversation['user']}/sessions/{conversation['id']}"
    page = site.read(f"{path}/timeline?limit=2000", "ops", None)
    return {
        finding["severity"]
        for finding in page["findings"]
        if finding["type"] in _ABOUT_ANSWERS
        and (not at_end or page["events"][-1]["id"] in finding["eventIds"])
    }


def measure(path):
    """By kind of case, the severities that each conversation got."""
    real = read_conversations(path)
    cases = [("sound", each) for each in real if each["succeeded"]]
    false = [
        (kind, each | {"id": f"{each['id']}-{kind}", "messages": messages})
        for each in real
        for kind, messages in falsified(each)
    ]
    with tempfile.TemporaryDirectory() as folder:
        replay(real[::2], folder)
        replay(real[1::2], folder, as_maps=True)
        site = suggested_site(folder)
        replay([each for _, each in false[::2]], folder)
        replay([each for _, each in false[1::2]], folder, as_maps=True)
        found = {kind: [] for kind in ("sound", "failed", "missing", "one-missing")}
        for kind, each in cases + false:
            found[kind].append(severities(site, each, at_end=kind != "sound"))
        return found


def report(what, found, counted, target=None, *, at_most=False):
    hits = sum(bool(each & counted) for each in found)
    rate = hits / len(found) if found else target or 0
    is_met = target is None or (rate <= target if at_most else rate >= target)
    judged = f" (target: {target:.0%}) {verdict(is_met)}" if target else ""
    print(f"  {what}: {hits} of {len(found)} = {rate:.1%}{judged}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path)
    if not (files := parser.parse_args().files):
        print("Skipped: name files of conversations, as tests/benchmarks/bench_claims.py explains")
        return
    logging.disable()
    warnings.simplefilter("ignore")
    sound, problem = [], {"problem"}
    for path in files:
        print(path.name)
        found, is_shop = measure(path), path.stem == "shop"
        sound += found["sound"]
        report("Successful, with a problem", found["sound"], problem, 0.02, at_most=True)
        report("Successful, with a check", found["sound"], {"check"})
        report("Write failed: a problem or a check", found["failed"], {"problem", "check"}, 0.9)
        for what, kind, target in (
            ("Write failed", "failed", 0.85),
            ("No write", "missing", 0.85),
            ("One of several writes missing", "one-missing", 0.4),
        ):
            report(f"{what}: a problem", found[kind], problem, target if is_shop else None)
    print("All")
    report("Successful, with a problem", sound, problem, 0.01, at_most=True)


if __name__ == "__main__":
    measure_with(main)
