"""docs/tutorial.md, run as it is written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.local.running import COMMAND, server
from tests.support.functions import ROOT

BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.S | re.M)


def test_each_command_gives_what_the_tutorial_shows(tmp_path, own_trail):
    _install, (_, make), (_, look), *rest = BLOCKS
    subprocess.run([*COMMAND, *shlex.split(make)[1:]], cwd=tmp_path, check=True)
    with server(*shlex.split(look)[1:], cwd=tmp_path) as client:
        assert client.api("/tickets/user").json()["app"] == "billing"

    # A block in another language shows part of what the commands before it printed or wrote.
    script = []
    for language, text in rest:
        wrote = "cat adk-inspect.toml\n" * (language == "toml")
        script.append(text if language == "sh" else f"{wrote}echo @@@")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "HOME": str(tmp_path)},  # ADK keeps its consent there
        capture_output=True,
        text=True,
    )
    assert done.stderr == "The answer is an error, with the status 403.\n"
    shown = [text for language, text in rest if language != "sh"]
    for text, printed in zip(shown, done.stdout.split("@@@")[:-1], strict=True):
        assert [line for line in text.splitlines() if line not in printed] == [], printed
