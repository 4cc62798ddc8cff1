"""Runs each benchmark in a process of its own: all, or those named, as in `timeline memory`."""

import subprocess
import sys
from pathlib import Path

known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"No benchmark is called {min(unknown)}. There are: {', '.join(known)}.")
failed = False
for name in sys.argv[1:] or known:
    print(f"\n== {name}", flush=True)
    failed |= subprocess.run([sys.executable, "-m", f"{__package__}.bench_{name}"]).returncode != 0
sys.exit(failed)
