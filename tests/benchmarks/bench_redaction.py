"""How well and how fast the text masker works.

    python -m tests.benchmarks.bench_redaction [--misses] [LABELLED.jsonl ...]

The examples in redaction_examples/ are made up and model-labelled. Each line is one message, in
which `[[KIND value]]` marks what must be hidden and `\\n` is a line break. A line `@ JSON` gives
the tool data of the conversation that runs from there to the next blank line.

A labelled file has one {"text": ..., "spans": [{"type", "start", "end"}]} a line. Spans of type
OTHER count neither way.
"""

import argparse
import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from adk_inspect.redaction.text import KnownValues, Masker

EXAMPLES = Path(__file__).parent / "redaction_examples"
MARKED = re.compile(r"\[\[([A-Z_]+) (.+?)\]\](?!\])", re.DOTALL)
MASK = re.compile(r"\[[A-Z_]+\]|\*{4}[^\W_]{1,4}|\*{4}(?!\**[^\W_])")
WORD = re.compile(r"[^\W_]+")
GROUPS = {"PERSON": "names", "ADDRESS": "addresses", "DOB": "birth dates"}
TARGETS_ALONE = {
    "structured values hidden": 99,
    "addresses hidden": 75,
    "birth dates hidden": 90,
    "names hidden": 60,
    "other words kept": 99,
    "other words with digits kept": 92,
    "harmless messages unchanged": 99,
}
TARGETS_KNOWING = {"names hidden": 95, "addresses hidden": 90, "other words kept": 98.5}
UNTELLING = {"the", "and", "street", "road", "avenue", "apt", "suite", "flat", "unit"}
HARMLESS = (
    "Your refund has been issued and should arrive soon. Is there anything else I can help you with today?",
    "I still have not received my replacement card, and the app keeps telling me that it is on the way.",
)
TYPICAL = (
    "Hi, I'm Priya Raman. Please refund order 88214417, it cost $49.99 and arrived broken on 3 May.",
)
# Each is repeated to make a text that invites one of the finders to search again and again.
ADVERSARIAL = (
    *(
        "a",
        "A",
        "1",
        " ",
        "1 ",
        "1-",
        "1.",
        "1,",
        "a-",
        "a1",
        "a1 ",
        "a.",
        "a@",
        "a@a.",
        "a:",
        "1:",
    ),
    *(
        "a at b dot ",
        "Aa ",
        "Maria ",
        "my name is ",
        "password ",
        "password=",
        'password:"',
        "pin ",
    ),
    *("born ", "1 a street ", "address: ", "live at 1 ", "de12 ", "name,dob\n", "<name>", "a://a:"),
    *("-----BEGIN PRIVATE KEY-----", "eyJ", "sk-", "order 1 ", "é\u200b", "one two six ", "\\"),
)


@dataclass
class Example:
    text: str
    spans: list[tuple[str, int, int]]
    tool_data: object = None


def read_examples(path):
    examples, tool_data = [], None
    for line in path.read_text(encoding="utf-8").split("\n"):
        if not line or line.startswith("@ "):
            tool_data = json.loads(line[2:]) if line else None
        elif not line.startswith("# "):
            marked = line.replace("\\n", "\n")
            spans = []
            for mark in MARKED.finditer(marked):
                start = len(MARKED.sub(r"\2", marked[: mark.start()]))
                spans.append((mark[1], start, start + len(mark[2])))
            examples.append(Example(MARKED.sub(r"\2", marked), spans, tool_data))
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
    last_four = "".join(word[0] for word in value_words)[-4:]
    if kind in ("SECRET", "DOB") and f"****{last_four}" in masked:
        return False
    return len("".join(left)) < 3


def judge(example, masked):
    """Each measure that the example counts towards, and whether it passed."""
    text = example.text
    readable = readable_positions(text, masked)
    labelled = {at for _, start, end in example.spans for at in range(start, end)}
    for kind, start, end in example.spans:
        if kind != "OTHER":
            hidden = is_hidden(kind, list(WORD.finditer(text, start, end)), readable, masked)
            yield f"{GROUPS.get(kind, 'structured values')} hidden", hidden
    for word in WORD.finditer(text):
        if labelled.isdisjoint(range(*word.span())):
            kept = readable.issuperset(range(*word.span()))
            yield "other words kept", kept
            if not word[0].isalpha():
                yield "other words with digits kept", kept
    if not example.spans:
        yield "harmless messages unchanged", masked == text


def masked_text(example, knowing):
    known = KnownValues()
    if knowing:
        known.gather(example.tool_data)
    return Masker().knowing(known).mask(example.text)


def report(title, examples, knowing, show_misses):
    print(f"\n{title} ({len(examples)} messages)")
    outcomes = defaultdict(list)
    for example in examples:
        masked = masked_text(example, knowing)
        verdicts = list(judge(example, masked))
        for measure, passed in verdicts:
            outcomes[measure].append(passed)
        if show_misses and not all(passed for _, passed in verdicts):
            print(f"    {example.text!r}\n      -> {masked!r}")
    for measure, target in (TARGETS_KNOWING if knowing else TARGETS_ALONE).items():
        if results := outcomes[measure]:
            share = 100 * sum(results) / len(results)
            note = "" if share >= target else "  MISSED"
            print(f"  {measure:30}{share:6.1f}%  of {len(results):<6} target {target}%{note}")


def cpu_seconds(work, repeats=1):
    """The best of three rounds, since other work on the machine only ever adds time."""
    rounds = []
    for _ in range(3):
        started = time.process_time()
        for _ in range(repeats):
            work()
        rounds.append((time.process_time() - started) / repeats)
    return min(rounds)


def report_speed():
    masker = Masker()
    known = KnownValues()
    event = {"customer": {"name": "Maria Aa", "address": "1 A Street"}, "order_id": "11111111"}
    known.gather(event)
    print("\nSpeed (CPU time)")
    for title, texts in (("harmless", HARMLESS), ("with a name and an order", TYPICAL)):
        each = cpu_seconds(lambda texts=texts: list(map(masker.mask, texts)), 500) / len(texts)
        print(f"  100 characters, {title}: {each * 1e6:.0f} microseconds")
    events = [{**event, "order_id": f"{n:08}", "status": "shipped"} for n in range(2000)]
    seconds = cpu_seconds(lambda: list(map(KnownValues().gather, events)))
    print(f"  gathering from 2,000 tool results: {seconds * 1e3:.0f} ms")

    mask = masker.knowing(known).mask
    growth, cost = {}, {}
    for unit in ADVERSARIAL:
        short, long = (unit * (size // len(unit)) for size in (4_000, 32_000))
        cost[unit] = cpu_seconds(lambda text=long: mask(text)) / len(long)
        growth[unit] = cost[unit] / (cpu_seconds(lambda text=short: mask(text)) / len(short))
    steepest, dearest = max(growth, key=growth.get), max(cost, key=cost.get)
    print(
        f"  time per character at 32,000 characters over that at 4,000, worst of {len(growth)} "
        f"adversarial texts: {growth[steepest]:.2f} ({steepest!r}); linear is 1, quadratic 8"
    )
    print(f"  dearest of them: {cost[dearest] * 1e6:.1f} microseconds a character ({dearest!r})")


def main():
    parser = argparse.ArgumentParser(description="Score and time the text masker.")
    parser.add_argument("labelled", nargs="*", type=Path, help="labelled JSONL files to score")
    parser.add_argument("--misses", action="store_true", help="print each miss, and time nothing")
    arguments = parser.parse_args()
    for path in sorted(EXAMPLES.glob("*.txt")):
        examples = read_examples(path)
        alone = [example for example in examples if example.tool_data is None]
        report(f"{path.stem}, text alone", alone, False, arguments.misses)
        in_context = [example for example in examples if example.tool_data is not None]
        report(f"{path.stem}, with known values", in_context, True, arguments.misses)
    for path in arguments.labelled:
        report(f"{path.name}, text alone", read_labelled(path), False, arguments.misses)
    if not arguments.misses:
        report_speed()


if __name__ == "__main__":
    main()
