"""A benchmark that has missed a target ends with a failure."""

import sys

_verdicts = []


def verdict(is_met):
    _verdicts.append(bool(is_met))
    return "met" if is_met else "MISSED"


def measure_with(main, *arguments):
    main(*arguments)
    sys.exit(0 if all(_verdicts) else f"Targets missed: {_verdicts.count(False)}.")
