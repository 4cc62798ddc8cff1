"""32 callers and 10,000 requests, while the store, tickets and audit sink fail in turn."""

import tempfile
from pathlib import Path

from tests.support import load
from tests.support.postgres import Postgres


def main():
    if reason := Postgres.why_missing():
        print(f"Faults: skipped, {reason}")
        return
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        outcome = load.run(Path(folder), postgres, at_least=10_000)
    statuses = outcome["statuses"]
    print(f"{statuses.total():,} requests from {load.CALLERS} callers: {dict(statuses)}")
    print(f"The slowest took {outcome['slowest']:.1f} s, with {load.DEADLINE} s for a dependency")
    for name, count in outcome["faults"].items():
        print(f"{name.capitalize()}: {count} (target: 0) {'MISSED' if count else 'met'}")


if __name__ == "__main__":
    main()
