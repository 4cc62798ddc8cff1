"""How many arguments that an agent was told it can still pass, once a conversation is exported.

python -m tests.benchmarks.bench_evals FILE…, with conversations in OpenAI's chat format.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from adk_inspect.redaction.stand_ins import leaves
from tests.benchmarks.targets import measure_with, verdict
from tests.support.replay import read_conversations, replay, suggested_site
from tests.support.site import APP, Site, ticket

TARGET = 0.97


def told_or_not(steps):
    """For each single value among the calls' arguments, whether it stood in what came before."""
    heard = ""
    for kind, data in steps:
        if kind == "call":
            for leaf in leaves(data):
                whole = re.escape(str(leaf).lower().lstrip("#"))
                yield leaf, bool(re.search(rf"(?<![^\W_]){whole}(?![^\W_])", heard))
        else:
            heard += " " + json.dumps(data, ensure_ascii=False).lower().replace("\\n", " ")


def real_steps(conversation):
    for message in conversation["messages"]:
        if message["role"] in ("user", "tool"):
            yield "told", message["content"]
        for made in message.get("tool_calls") or ():
            yield "call", json.loads(made["function"]["arguments"])


def exported_steps(case):
    for turn in case["conversation"]:
        yield "told", turn["user_content"]["parts"][0]["text"]
        steps = turn["intermediate_data"]
        results = {result["id"]: result["response"] for result in steps["tool_responses"]}
        for call in steps["tool_uses"]:
            yield from (("call", call["args"]), ("told", results.get(call["id"])))


def measure(site, conversations):
    kept, lost = 0, []
    for conversation in conversations:
        site.set_tickets(ticket(user=conversation["user"]))
        path = f"/apps/{APP}/users/{conversation['user']}/sessions/{conversation['id']}/eval-case"
        [case] = site.read(path)["eval_cases"]
        real, made_up = (
            [*told_or_not(s)] for s in (real_steps(conversation), exported_steps(case))
        )
        if len(real) != len(made_up):  # a loop is exported once
            continue
        for (value, was_told), (stand_in, is_told) in zip(real, made_up, strict=True):
            kept += was_told and is_told
            lost += [(value, stand_in)] * (was_told and not is_told)
    return kept, lost


def main(*files):
    if not files:
        print("Skipped: name files of conversations, as tests/benchmarks/bench_evals.py explains")
    for file in files:
        with tempfile.TemporaryDirectory() as folder:
            replay(conversations := read_conversations(file), folder)
            sites = {"init's settings": suggested_site, "no allow-list": lambda f: Site(f, {})}
            for label, make in sites.items():
                kept, lost = measure(make(folder), conversations)
                share = kept / (kept + len(lost))
                print(
                    f"{Path(file).name}, {label}: {kept} of {kept + len(lost)} = {share:.1%}"
                    f" (target: {TARGET:.0%}) {verdict(share >= TARGET)}"
                )


if __name__ == "__main__":
    measure_with(main, *sys.argv[1:])
