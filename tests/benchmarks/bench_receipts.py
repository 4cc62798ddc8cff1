"""How much of what support needs can be read, with the settings that `init` prints.

python -m tests.benchmarks.bench_receipts FILE…, with conversations as bench_claims.py explains.
"""

import logging
import re
import sys
import tempfile
from pathlib import Path

from adk_inspect.redaction.stand_ins import leaves
from tests.benchmarks.targets import measure_with, verdict
from tests.support.replay import read_conversations, replay, suggested_site
from tests.support.site import APP, ticket

TARGETS = {"Ids that can be read": 0.98, "Reasons for failures": 0.95, "Ids with a record": 0.85}
_HAS_A_RECORD = re.compile("item|line|payment.*id")


def measure(site, conversations):
    """For each target, whether each case met it."""
    readable, explained, described = [], [], []
    for conversation in conversations:
        site.set_tickets(ticket(user=conversation["user"]))
        path = f"/apps/{APP}/users/{conversation['user']}/sessions/{conversation['id']}"
        for write in site.read(f"{path}/summary")["writes"]:
            readable += [each["value"] is not None for each in write["inputs"]]
            things = (each for each in write["inputs"] if _HAS_A_RECORD.search(each["path"]))
            described += [bool(each["record"]) for each in things]
        for event in site.read(f"{path}/timeline?limit=2000")["events"]:
            for failed in (r for r in event["toolResults"] if r["status"] == "failed"):
                explained.append(any(" " in str(leaf) for leaf in leaves(failed["result"])))
    return readable, explained, described


def main(*files):
    if not files:
        print("Skipped: name files of conversations, as tests/benchmarks/bench_claims.py explains")
    logging.disable()
    for file in files:
        with tempfile.TemporaryDirectory() as folder:
            replay(conversations := read_conversations(file), folder)
            site = suggested_site(folder)
            print(f"{Path(file).name}: init prints {len(site.printed.splitlines())} lines")
            for (what, target), cases in zip(
                TARGETS.items(), measure(site, conversations), strict=True
            ):
                is_met = sum(cases) >= target * len(cases)
                print(f"  {what}: {sum(cases)} of {len(cases)} ({target:.0%}) {verdict(is_met)}")


if __name__ == "__main__":
    measure_with(main, *sys.argv[1:])
