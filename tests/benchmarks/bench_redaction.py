"""How well and how fast the text masker works.

    python -m tests.benchmarks.bench_redaction [--misses] [--no-timing] [--chats FILE] [FOLDER]

It scores the project's own labelled text, which tests/support/labelled.py describes.

FOLDER holds other labelled text, as *.jsonl with one {"text", "spans": [{"type", "start", "end"}]}
a line. Spans of type OTHER count neither way. Files named typed* (lower-case chat) and languages*
have targets of their own. FILE holds real conversations to time, one a line,
each with `messages` in OpenAI's chat format.
"""

import argparse
import copy
import json
import sys
import time
from functools import partial
from pathlib import Path

from adk_inspect.redaction.text import KnownValues, Masker, mask_secrets
from tests.benchmarks.targets import measure_with, verdict
from tests.support.labelled import (
    EXAMPLES,
    WORD,
    judge,
    masked_text,
    rates,
    read_examples,
    read_labelled,
)

TARGETS = {
    "": {
        "structured values hidden": 99,
        "addresses hidden": 85,
        "birth dates hidden": 90,
        "names hidden": 97,
        "other words kept": 99,
    },
    "clean": {"harmless messages unchanged": 98.5},
    "typed": {"names hidden": 92, "addresses hidden": 75, "other words kept": 97.5},
    "languages": {"names hidden": 85, "other words kept": 94},
    "answers": {"secrets hidden": 92, "other words kept": 99},
}
EVENTS = 2000
# Each is repeated to make a text that invites one of the finders to search again and again.
ADVERSARIAL = (
    *("a", "A", "1", " ", "\n", "\\", "1 ", "1-", "1.", "1,", "1:", "a-", "a1", "a1 ", "a.", "a:"),
    *("a_", "a_1", "a@", "a@a.", "a at b dot ", "Aa ", "Maria ", "will ", "Will ", "my name is "),
    *("password ", "password=", 'password:"', "password: |\n ", "pin ", "token: a(", "a!1", "x y "),
    *(
        "born ",
        "1 a street ",
        "111 Aa ",
        "address: ",
        "live at 1 ",
        "zip 11111 ",
        "de12 ",
        "1/1/90 ",
    ),
    *("name,dob\n", "name,", "|name", "<name>", "<td>a</td>", "a://a:", "('a', ", "QXZJKV ", "eyJ"),
    *("-----BEGIN PRIVATE KEY-----", "sk-", "order 1 ", "order AB 1 ", "user name ", "é\u200b"),
    *("aa1 zorblat ", "forty one ", "a as in alpha ", "a,b\n", "Aa, Aa 1, 11111 ", "1990 "),
    *("one two six ", "cookie: a=", "login -p", "a-1.", "$1,", "\u5e02\u5e021"),
)


def report(title, examples, show_misses):
    print(f"\n{title} ({len(examples)} messages)")
    targets = next(TARGETS[kind] for kind in reversed(TARGETS) if kind in title)
    for measure, (rate, count) in sorted(rates(examples).items()):
        target = targets.get(measure)
        met = f"target {target}%  {verdict(rate >= target)}" if target else ""
        print(f"  {measure:30}{rate:6.1f}%  of {count:<6} {met}")
    for example in examples if show_misses else ():
        masked = masked_text(example)
        if not all(passed for _, passed in judge(example, masked)):
            print(f"    {example.text!r}\n      -> {masked!r}")


def cpu_seconds(work, repeats=1):
    """The best of three rounds, since other work on the machine only ever adds time."""
    rounds = []
    for _ in range(3):
        started = time.process_time()
        for _ in range(repeats):
            work()
        rounds.append((time.process_time() - started) / repeats)
    return min(rounds)


def turn(number):
    """Four events' worth of a support chat: two messages, a call and a result, never repeated."""
    order, amount = str(88_214_417 + number * 7919), f"{19 + number % 300}.{number % 100:02}"
    day = f"{number % 28 + 1} March"
    question = f"Where is my order {order}? It was due on {day} and I paid ${amount}."
    answer = f"It left our warehouse on {day} and should reach you in {number + 2} hours."
    customer = {"name": "Priya Raman", "email": "priya.r@example.com"}
    result = {"order_id": order, "status": "shipped", "total": amount, "customer": customer}
    return (question, answer), ({"order_id": order}, result)


def mask_conversation(masker, turns):
    known = KnownValues()
    for _, tool_data in turns:
        for value in tool_data:
            known.gather(value)
    knowing = masker.knowing(known)
    for messages, tool_data in turns:
        for message in messages:
            knowing.mask(message)
        for value in tool_data:
            for key in value.keys() - {"customer"}:
                knowing.mask_field(key, value[key])


def report_speed():
    print("\nSpeed (CPU time)")
    masker, turns = Masker(), [turn(number) for number in range(EVENTS // 4)]
    each = cpu_seconds(lambda: mask_conversation(masker, turns)) / EVENTS * 1e6
    print(f"  gathering and masking {EVENTS:,} events: {each:.0f} microseconds an event")
    texts = [e.text for path in sorted(EXAMPLES.glob("tuned/*")) for e in read_examples(path)]
    rate = len(texts) / cpu_seconds(lambda: list(map(masker.mask, texts)))
    print(f"  the tuned examples, most of which hold something to mask: {rate:,.0f} a second")


def report_real_chat(path):
    """Masking against the least that any masker must do, which is to split the text into words."""
    chats = []
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        messages = [message for message in json.loads(line)["messages"] if message.get("content")]
        known = KnownValues()
        known.gather([m["content"] for m in messages if m["role"] == "tool"])
        chats.append((known, [m for m in messages if m["role"] != "tool"]))
    texts = [message["content"] for _, messages in chats for message in messages]

    def hear():
        for known, messages in chats:
            known, asked = copy.deepcopy(known), None
            for message in messages:
                by_customer = message["role"] == "user"
                known.hear(message["content"], by_customer=by_customer, asked=asked)
                asked = asked if by_customer else message["content"]

    def mask():
        for known, messages in chats:
            masker = Masker().knowing(known)
            for message in messages:
                masker.mask(message["content"])

    splitting = cpu_seconds(lambda: list(map(WORD.findall, texts)))
    for title, seconds in (("masking", cpu_seconds(mask)), ("hearing", cpu_seconds(hear))):
        rate = sum(map(len, texts)) / seconds / 1e6
        print(f"  {title} {path.name}: {rate:.1f} MB a second, {seconds / splitting:.1f} x a split")


def knowing_many(count):
    known = KnownValues()
    known.gather({"name": "Will Maria Aa", "address": "1 A Street", "dob": "1990-01-01"})
    known.gather(
        [{"order_id": "1" * (4 + n % 60) + str(n), "zip": f"{n:05}"} for n in range(count)]
    )
    return Masker().knowing(known).mask


def report_growth(title, work, short_size):
    """Time per character on a text eight times as long: 1 if linear, 8 if quadratic."""
    growth = {}
    for unit in ADVERSARIAL:
        short, long = (unit * (size // len(unit)) for size in (short_size, 8 * short_size))
        times = [cpu_seconds(partial(work, text)) / len(text) for text in (short, long)]
        growth[unit] = times[1] / times[0]
    worst = max(growth, key=growth.get)
    print(f"  {title}: {growth[worst]:.2f} ({worst!r}), target 2  {verdict(growth[worst] <= 2)}")


def report_scaling():
    print(f"\nTime per character at 8 times the length, worst of {len(ADVERSARIAL)} repeats")
    few, many = knowing_many(200), knowing_many(20_000)
    report_growth("masking, with 40,000 known values", many, 2000)
    report_growth("masking only secrets", mask_secrets, 2000)
    report_growth("gathering", lambda text: KnownValues().gather({"note": text}), 2000)
    report_growth("masking strictly", Masker().knowing(KnownValues(), strict=True).mask, 2000)
    hear = partial(KnownValues.hear, by_customer=True, asked="Your name, birth date and PIN?")
    report_growth("hearing", lambda text: hear(KnownValues(), text), 2000)
    text = " ".join(turn(number)[0][0] for number in range(200))
    ratio = cpu_seconds(partial(many, text)) / cpu_seconds(partial(few, text))
    print(f"  knowing 100 times as many values: {ratio:.2f}, target 2  {verdict(ratio <= 2)}")


def main(arguments=()):
    parser = argparse.ArgumentParser(description="Score and time the text masker.")
    parser.add_argument("folder", nargs="?", type=Path, help="a folder of labelled JSONL files")
    parser.add_argument("--misses", action="store_true", help="print each miss, and time nothing")
    parser.add_argument("--no-timing", action="store_true", help="only score")
    parser.add_argument("--chats", type=Path, help="a JSONL file of conversations to time")
    options = parser.parse_args(arguments)
    labelled = sorted(options.folder.glob("*.jsonl")) if options.folder else []
    if options.folder and not labelled:
        parser.error(f"{options.folder} holds no .jsonl file")
    for name in ["tuned"] if options.misses else ["tuned", "held_out"]:
        files = {path.stem: read_examples(path) for path in sorted((EXAMPLES / name).iterdir())}
        for kind in ("answers", "languages"):
            report(f"{name}, {kind}", files.pop(kind), options.misses)
        report(f"{name}, the rest", [e for each in files.values() for e in each], options.misses)
    for path in labelled:
        report(path.name, read_labelled(path), options.misses)
    if not (options.misses or options.no_timing):
        report_speed()
        if options.chats:
            report_real_chat(options.chats)
        report_scaling()


if __name__ == "__main__":
    measure_with(main, sys.argv[1:])
