"""Filters, several texts to a row, and the files of MTurk and Qualtrics."""

import csv
import io
import json

import pandas as pd
import pytest
from django.core.management import CommandError
from openpyxl import Workbook

from annotation.external.analyse import analyse
from tests.annotation.external.files import command, notes, read, stored, trials
from workspace.core.errors import InputError

ROUNDS = "rater,item,system,answer,Lang,round\n1,1,A,1,en,1\n1,2,A,2,de,1\n2,1,A,3,en,2\n2,2,A,x,fr,2\n"
WIDE = "who,hit,m1,s1,m2,s2\n1,1,A,2,B,1\n1,1,C,1,A,2\n2,1,B,1,A,2\n"
TWO_TEXTS = {"subject": "who", "item": "hit", "system": ["m1", "m2"], "answer": ["s1", "s2"]}


def as_csv(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    ("where", "ratings"),
    [
        ({"lang": "en"}, [1, 3]),
        ({"Lang": ["en", "de"], "round": 1}, [1, 2]),
        ({"rater": 1}, [1, 2]),
        ({"subject": 1, "item": 2}, [2]),
    ],
)
def test_where_keeps_the_rows_that_have_one_of_each_columns_values(where, ratings, tmp_path):
    frame = pd.read_csv(io.StringIO(ROUNDS))
    frame.to_json(lines := tmp_path / "f.jsonl", orient="records", lines=True)
    frame.to_csv(table := tmp_path / "f.csv", index=False)
    for data in (frame, lines, table):
        report = analyse(data, "rating", columns={"subject": "rater"}, where=where)
        assert stored(report) == {"A": ratings} and f"are read: {len(ratings)} of 4." in notes(report)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (["lang=en", "lang=it"], 'no row where Lang is "it" .*It has: "de", "en", "fr"'),
        (["lang=de", "round=2"], "no row where Lang is “de” and round is “2”"),
        (["tongue=en"], 'no column "tongue" for --where. It has: rater, item'),
    ],
)
def test_a_filter_that_matches_nothing_says_what_there_is(where, message, tmp_path):
    (path := tmp_path / "f.csv").write_text(ROUNDS)
    with pytest.raises(CommandError, match=message):
        command(path, "--task", "rating", "--columns", "subject=rater", "--where", *where)


@pytest.mark.parametrize("kind", ["rating", "ranking"])
@pytest.mark.parametrize("columns", [TWO_TEXTS, TWO_TEXTS | {"system": "m{n}", "answer": "s{n}"}])
def test_the_texts_of_a_row_are_one_trial(kind, columns):
    report = read(WIDE, kind, columns=columns)
    assert (stored(report), trials(report)) == ({"A": [2, 2, 2], "B": [1, 1], "C": [1]}, 3)


def test_the_command_pairs_repeated_names_in_their_order(tmp_path):
    (path := tmp_path / "f.csv").write_text(WIDE + "3,1,C,2,,\n")
    names = ["subject=who", "item=hit", "system=m1", "answer=s1", "system=m2", "answer=s2"]
    found = json.loads(command(path, "--task", "rating", "--columns", *names, "--format", "json"))
    counts = {(row["system"], row["answer"]): row["count"] for row in found["counts"] if row["count"]}
    assert counts == {("A", "2"): 3, ("B", "1"): 2, ("C", "1"): 1, ("C", "2"): 1}
    assert "Skipped" not in found["notes"][0]


def test_columns_of_answers_may_be_criteria():
    text = "subject,item,system,fluency,adequacy\n1,1,A,4,70\n"
    report = read(text, "rating", columns={"answer": "{criterion}"})
    assert [of.criterion for of in report.results] == ["adequacy", "fluency"]
    assert (stored(report, 0), stored(report, 1)) == ({"A": [70]}, {"A": [4]})


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"answer": "s1"}, r'names "system" 2 times \(m1, m2\), and 1 answer'),
        ({"subject": ["who", "hit", "m1"]}, 'names "subject" 3 times'),
        ({"answer": ["s1", "s1"]}, 'reads the answers in "s1" twice'),
        ({"system": "m1"}, r'judges "A" again for item "1" \(in the same row\)'),
        ({"answer": "score{n}", "system": "m{n}"}, 'no column like "score{n}"'),
    ],
)
def test_no_name_that_is_given_twice_is_dropped(changed, message):
    with pytest.raises(InputError, match=message):
        read(WIDE, "rating", columns=TWO_TEXTS | changed)


def batch(answer_names, answers):
    """Return results in which w2 has one of two assignments rejected, and w3 the only one."""
    work = [("w1", "Approved"), ("w2", "Submitted"), ("w2", "Rejected"), ("w3", "Rejected")]
    head = ["HITId", "WorkerId", "AssignmentStatus", "Input.text", "Input.model", *answer_names]
    rows = [
        [f"h{number}", worker, status, f"With {status}, then 4, 5", "A", *answers(rating)]
        for number, ((worker, status), rating) in enumerate(zip(work, (4, 5, 1, 2), strict=True))
    ]
    return as_csv([[*head, "Approve", "Reject"], *rows])


@pytest.mark.parametrize(
    "text",
    [
        batch(["Answer.score", "Answer.why", "Answer.z"], lambda rating: [rating, "", "x"]),
        batch(["Answer.score.label"], lambda rating: [rating]),
        batch(
            [f"Answer.score.{n}" for n in range(1, 6)], lambda r: [str(n == r).lower() for n in range(1, 6)]
        ),
        batch(["Answer.taskAnswers"], lambda rating: [json.dumps([{"score": rating}])]),
        batch(["Answer.taskAnswers"], lambda r: [json.dumps([{"score": {n: n == r for n in range(1, 6)}}])]),
    ],
)
def test_mturks_rejected_work_is_left_out_and_told_however_the_form_wrote_its_answers(text):
    columns = {"item": "HITId", "system": "Input.model", "answer": "score"}
    report = read(text, "rating", columns=columns)
    assert stored(report) == {"A": [4, 5]}
    assert "2 subjects. Left out: 1 rejected. MTurk marks 2 rows as rejected" in notes(report)
    assert stored(read(text, "rating", columns=columns, include=["rejected"])) == {"A": [4, 5, 1, 2]}


def test_a_hit_with_several_texts_is_read_by_one_pattern():
    head = "WorkerId,AssignmentStatus,Input.item,Input.model1,Input.model2,Answer.rank1,Answer.rank2\n"
    report = read(head + "w1,Approved,7,A,B,2,1\n", columns={"system": "model{n}", "answer": "rank{n}"})
    assert stored(report) == {"A": [2], "B": [1]}


def test_a_missing_item_lists_the_requesters_columns_first():
    with pytest.raises(InputError, match=r'no column "item". It has: Input.text, .*item=HITId'):
        read(batch(["Answer.score"], lambda rating: [rating]), "rating")


QUESTIONS = ["Q1_1", "Q1_2", "Q2_1", "Q2_2"]
NAMES = ["StartDate", "Status", "Finished", "ResponseId", *QUESTIONS, "Q1_DO"]
TEXTS = ["Start Date", "Response Type", "Finished", "Response ID", *["Well, how\nnatural?"] * 4, "Order"]
IDS = [json.dumps({"ImportId": name}) for name in NAMES]
SPELT = {
    "answer": QUESTIONS,
    "item": ["=1", "=1", "=2", "=2"],
    "system": ["=Human", "=GPT", "=Human", "=GPT"],
}


def responses(real="IP Address", preview="Survey Preview", yes="True", no="False"):
    return [
        ["2024-05-01 09:00:00", preview, yes, "R_0", 2, 1, 2, 1, "1|2"],
        ["2024-05-02 09:00:00", real, yes, "R_1", 1, 2, 1, 2, "2|1"],
        ["2024-05-02 10:00:00", real, yes, "R_2", 1, 2, 2, 1, "1|2"],
        ["2024-05-02 11:00:00", real, no, "R_3", 2, 1, "", "", "1|2"],
    ]


@pytest.fixture(params=["labels", "codes", "utf-16", "xlsx", "translated", "joined", "frame"])
def export(request, tmp_path):
    path, rows = tmp_path / "f.csv", [NAMES, TEXTS, IDS, *responses()]
    match request.param:
        case "codes":
            rows[3:] = responses(0, 1, 1, 0)
        case "translated":
            rows[1:3] = [["Startdatum", "Antworttyp", "Abgeschlossen", "Antwort-ID", *TEXTS[4:]]]
        case "joined":
            rows[5:5] = rows[:3]
        case "utf-16":
            (path := tmp_path / "f.tsv").write_text(as_csv(rows, "\t"), "utf-16")
            return path
        case "xlsx":
            book = Workbook()
            for row in (NAMES, TEXTS, *responses(yes=True, no=False)):
                book.active.append(row)
            book.save(path := tmp_path / "f.xlsx")
            return path
    path.write_text(as_csv(rows))
    return pd.read_csv(path) if request.param == "frame" else path


def test_qualtrics_export_is_read_without_its_headings_previews_and_unfinished_responses(export):
    report = analyse(export, "ranking", columns=SPELT)
    assert (stored(report), trials(report)) == ({"Human": [1, 1, 1, 2], "GPT": [2, 2, 2, 1]}, 4)
    assert "2 subjects. Left out: 1 preview, 1 unfinished." in notes(report)
    assert stored(analyse(export, "rating", columns=SPELT, include=["unfinished"]))["GPT"] == [2, 2, 2, 1, 1]


def test_a_pattern_names_all_of_qualtrics_questions_and_none_of_its_own_columns():
    text = as_csv([NAMES, TEXTS, IDS, *responses()])
    assert stored(read(text, columns={"answer": "Q{item}_{system}"})) == {
        "1": [1, 1, 1, 2],
        "2": [2, 2, 2, 1],
    }
    by_system = {"answer": ["Q{item}_1", "Q{item}_2"], "system": ["=Human", "=GPT"]}
    assert stored(read(text, columns=by_system)) == stored(read(text, columns=SPELT))


def test_a_question_may_be_a_choice_between_two_systems():
    columns = {"answer": "Q{item}_1", "system_a": "=X", "system_b": "=Y"}
    report = read(
        as_csv([NAMES, TEXTS, IDS, *responses()]), "pairwise", columns=columns, answers={1: "a", 2: "b"}
    )
    wins = {row["system"]: row["count"] for row in report.table("counts").records() if row["answer"] == "win"}
    assert wins == {"X": 3, "Y": 1}


def test_a_column_called_response_id_does_not_make_a_file_qualtrics():
    text = "subject,item,system,answer,ResponseId,status\n1,1,A,1,7,counted\n2,1,A,2,8,excluded\n"
    assert stored(read(text, "rating")) == {"A": [1]}


def test_names_that_may_be_one_spelt_in_two_ways_are_told():
    text = "subject,item,system,answer,lang\nanna,1,A,1,en\nAnna,2,A,2,en\nben,1,A,3,en.\n"
    said = notes(read(text, "rating", where={"lang": "en"}))
    assert 'may be meant as one: "anna" and "Anna"' in said and "Other values of lang: “en.”." in said


def test_a_criterion_to_each_column_leaves_a_pairs_two_rows_in_one_trial():
    text = "subject,item,system,fluency,style\n1,1,A,win,tie\n1,1,B,loss,tie\n"
    assert trials(read(text, "pairwise", columns={"answer": "{criterion}"})) == 1
