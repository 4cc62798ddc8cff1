"""`python -m adk_inspect` is `adk-inspect`."""

from adk_inspect.local.cli import main

main(prog_name="adk-inspect")
