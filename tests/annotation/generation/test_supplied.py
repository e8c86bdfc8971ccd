import json
from io import BytesIO

import pytest

from annotation.design.factors import Design
from annotation.generation.prompts import PROMPT_FORMATS, Prompts
from annotation.generation.redraws import DroppedItem, complete_items
from annotation.generation.supplied import read_continuations
from tests.workspace.spreadsheets import workbook
from workspace.core.errors import InputError
from workspace.files.rows import read_rows
from workspace.files.text import read_text

DESIGN = Design(items=1, prompt_lengths=[2], completion_lengths=[2], max_draws=3)
PROMPTS = Prompts(DESIGN, ["We real", "=A spare", "The last"])
ENDED, SHORT, CHANGED = "ended the sentence early", "stopped too short", "changed the prompt's last word"


def opened(content, name):
    return read_text(BytesIO(content.encode() if isinstance(content, str) else content), name)


def outcome(content, name="f.csv", prompts=PROMPTS):
    completer = read_continuations(opened(content, name)).completer("API", prompts)
    return complete_items(prompts.openings, 1, [completer], prompts.design, 0, lambda *_: None)


def kept(content, name="f.csv", prompts=PROMPTS):
    [generated] = outcome(content, name, prompts).items[0].generations
    return generated.text, generated.redraws


def drawn(*texts, prompts=PROMPTS):
    lines = (json.dumps({"prompt": prompts.openings[0], "continuation": text}) for text in texts)
    return kept("\n".join(lines), "f.jsonl", prompts)


@pytest.mark.parametrize("text", ["a b c", " a  b c", "We real a b c", "a b ", "We real a b\nc"])
def test_a_continuation_may_repeat_its_prompt_and_is_cut(text):
    assert drawn(text) == ("We real a b", [])


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", ENDED),
        ("no.", ENDED),
        ("no. And then", ENDED),
        ("\nHere it is", ENDED),
        ("a hal", SHORT),
        ("We really do it", CHANGED),
        ('"we real a b c"', CHANGED),
        (", and so on", CHANGED),
        ("mÃ¶chte b c", "wrote a broken character"),
    ],
)
def test_a_prompts_next_row_is_its_redraw(text, fault):
    assert drawn(text, "x y.", "never used here") == ("We real x y.", [fault])


def test_as_tokens_a_comma_stays_with_its_word():
    prompts = Prompts(DESIGN.model_copy(update={"unit": "tokens"}), ["We real"])
    assert drawn(", and so", prompts=prompts) == ("We real, and", [])


@pytest.mark.parametrize("name", ["f.csv", "f.xlsx", "f.jsonl"])
def test_where_texts_start_with_a_space_one_without_runs_on_from_the_prompt(name):
    rows = [["prompt", "continuation"], *(["We real", text] for text in ("ly do it", " a b c", " d e f"))]
    content = {
        "f.csv": "\n".join(map(",".join, rows)),
        "f.xlsx": workbook(rows),
        "f.jsonl": "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:]),
    }
    assert kept(content[name], name) == ("We real a b", [CHANGED])


def test_only_the_draws_that_were_given_count_as_rejected():
    found = outcome("prompt,continuation\nWe real,no.\n'=A spare,\nThe last,a b c")
    assert found.dropped == [
        DroppedItem("We real", "API", ENDED, 1),
        DroppedItem("=A spare", "API", "had no continuation in its file", 0),
    ]
    assert [item.sentence for item in found.items] == ["The last"]


@pytest.mark.parametrize("name", PROMPT_FORMATS)
def test_exported_prompts_read_back_with_their_spares(name):
    file = opened(PROMPT_FORMATS[name].write(PROMPTS.table), f"f.{name}")
    assert [list(r.cells.values()) for r in read_rows(file, PROMPTS.table.names)] == [
        ["We real", "no", "3", ""],
        ["=A spare", "yes", "3", ""],
        ["The last", "yes", "3", ""],
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("We real,", 'no texts in its column "continuation"'),
        ("We real,a b c\nWe reel,a b c", 'f.csv, line 3: the study has no prompt "We reel"'),
        ("The last,a b c", 'no row for 1 prompt, such as "We real"'),
        (",a b c", "line 2: the prompt is empty"),
        ("We real," + "a " * 10_001, "line 2: the continuation is longer than 20,000"),
        (
            "We real,a\n" * 3 + "We real,a b c",
            r"3 items. It had no continuation in its file \(2\) and stopped",
        ),
    ],
    ids=range(6),
)
def test_a_file_that_does_not_fit_is_explained(rows, message):
    with pytest.raises(InputError, match=message):
        outcome(f"prompt,continuation\n{rows}")
