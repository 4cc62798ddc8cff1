"""`adk-inspect redact` with a question, and strictly."""

import json

from click.testing import CliRunner

from adk_inspect.local.commands.redact import command


def redact(row, *options):
    return CliRunner().invoke(command, options, input=json.dumps(row))


def test_the_question_judges_the_text_and_is_left_out():
    done = redact({"id": 7, "asked": "And your PIN?", "text": "hmm, 5820"})
    assert json.loads(done.output) == {"id": 7, "text": "hmm, [SECRET]"}


def test_a_question_that_is_no_text_is_refused():
    done = redact({"asked": ["PIN?"], "text": "5820"})
    assert (done.exit_code, done.output) == (
        1,
        'Error: Line 1 has an "asked" that is not a string.\n',
    )


def test_strict_is_a_choice():
    row = {"text": "I typed 5820 there"}
    assert json.loads(redact(row).output) == row
    assert json.loads(redact(row, "--strict").output) == {"text": "I typed **** there"}
