"""Labelled text, and how the masker is scored on it.

The examples in labelled_text/ are made up and model-labelled. The rules were tuned on those in
tuned/, and those in held_out/ are only scored. Each line is one message, in which `[[KIND value]]`
marks what must be hidden, `[[PRODUCT name]]` what must stay readable, and `\\n` is a line break.
A line `@ JSON` gives the tool data, and a line `? TEXT` the agent's question, for the lines up to
the next blank one.
"""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from adk_inspect.redaction.text import KnownValues, Masker
from adk_inspect.redaction.text.spans import PREFIX_WORDS

EXAMPLES = Path(__file__).parent / "labelled_text"
MARKED = re.compile(r"\[\[([A-Z_]+) (.+?)\]\](?!\])", re.DOTALL)
MASK = re.compile(r"\[[A-Z_]+\]|\*{4}[^\W_]{1,4}|\*{4}(?!\**[^\W_])")
WORD = re.compile(r"[^\W_]+")
GROUPS = {"PERSON": "names", "ADDRESS": "addresses", "DOB": "birth dates"}
UNTELLING = {"the", "and", "street", "road", "avenue", "apt", "suite", "flat", "unit", "ms", "mr"}


@dataclass
class Example:
    text: str
    spans: list[tuple[str, int, int]]
    tool_data: object = None
    asked: str | None = None


def read_examples(path):
    examples, tool_data, asked = [], None, None
    for line in path.read_text(encoding="utf-8").split("\n"):
        if not line or line.startswith("@ "):
            tool_data, asked = json.loads(line[2:]) if line else None, None
        elif line.startswith("? "):
            asked = line[2:]
        elif not line.startswith("# "):
            marked = line.replace("\\n", "\n")
            spans = []
            for mark in MARKED.finditer(marked):
                start = len(MARKED.sub(r"\2", marked[: mark.start()]))
                spans.append((mark[1], start, start + len(mark[2])))
            examples.append(Example(MARKED.sub(r"\2", marked), spans, tool_data, asked))
    return examples


def read_labelled(path):
    rows = map(json.loads, filter(str.strip, path.read_text(encoding="utf-8-sig").split("\n")))
    return [
        Example(row["text"], [(s["type"], s["start"], s["end"]) for s in row["spans"]])
        for row in rows
    ]


def readable_positions(text, masked):
    """The positions of `text` that stand between the masks. A number's last four do not count."""
    pieces = MASK.split(masked) if masked != text else [text]
    match = re.fullmatch("(?:.+?)".join(f"({re.escape(p)})" for p in pieces), text, re.DOTALL)
    if not match:
        raise ValueError(f"The masker changed text outside its masks: {masked!r}")
    return {at for group in range(1, len(pieces) + 1) for at in range(*match.span(group))}


def is_hidden(kind, value_words, readable, masked):
    """Names and addresses leak by one telling word, the rest by any three characters."""
    left = [
        "".join(c for at, c in enumerate(w[0], w.start()) if at in readable) for w in value_words
    ]
    if kind in ("PERSON", "ADDRESS"):
        shortest = 2 if kind == "PERSON" else 3
        return all(len(word) < shortest or word.lower() in UNTELLING for word in left)
    if kind not in ("SECRET", "DOB"):  # a prefix that names the kind of id is kept by design
        left = [word for word in left if word.lower() not in PREFIX_WORDS]
    last_four = "".join(word[0] for word in value_words)[-4:]
    if kind in ("SECRET", "DOB") and f"****{last_four}" in masked:
        return False
    return len("".join(left)) < min(3, len("".join(word[0] for word in value_words)))


def judge(example, masked):
    """Each measure that the example counts towards, and whether it passed."""
    text = example.text
    readable = readable_positions(text, masked)
    personal = [span for span in example.spans if span[0] != "PRODUCT"]
    labelled = {at for _, start, end in personal for at in range(start, end)}
    for kind, start, end in example.spans:
        if kind == "PRODUCT":
            yield "product names readable", readable.issuperset(range(start, end))
        elif kind != "OTHER":
            hidden = is_hidden(kind, list(WORD.finditer(text, start, end)), readable, masked)
            yield f"{GROUPS.get(kind, 'structured values')} hidden", hidden
            if kind == "SECRET":
                yield "secrets hidden", hidden
    for word in WORD.finditer(text):
        if labelled.isdisjoint(range(*word.span())):
            kept = readable.issuperset(range(*word.span()))
            yield "other words kept", kept
            if not word[0].isalpha():
                yield "other words with digits kept", kept
    if not personal:
        yield "harmless messages unchanged", masked == text


def masked_text(example, languages=()):
    known = KnownValues(languages=languages)
    known.gather(example.tool_data)
    known.hear(example.text, by_customer=True, asked=example.asked)
    return Masker(languages=languages).knowing(known).mask(example.text)


def rates(examples):
    """For each measure, its rate in per cent and how many cases it counts."""
    outcomes = defaultdict(list)
    for example in examples:
        for measure, passed in judge(example, masked_text(example)):
            outcomes[measure].append(passed)
    return {name: (100 * sum(cases) / len(cases), len(cases)) for name, cases in outcomes.items()}
