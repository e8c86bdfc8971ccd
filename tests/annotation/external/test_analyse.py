import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from django.core.management import CommandError

from annotation.external.analyse import analyse
from tests.annotation.analysis.made_up import LENGTHS, simulated, table
from tests.annotation.external.files import HEAD, PAIRS, command, read
from workspace.core.errors import InputError
from workspace.figures.drawing import FIGURE_TYPES
from workspace.tables.formats import FORMATS


def counted(report):
    return {(r["system"], r["answer"]): r["count"] for r in report.table("counts").records() if r["count"]}


def ranked(*ranks):
    return HEAD + "".join(f'1,1,{system},"{rank}"\n' for system, rank in zip("ABC", ranks, strict=True))


def test_a_file_with_other_names_in_any_order_gives_what_the_dataframe_gives(tmp_path):
    frame = simulated("ranking", 8, conditions=LENGTHS)
    theirs = frame.sample(frac=1, random_state=0).rename(columns={"subject": "Rater", "answer": "Rank"})
    theirs.assign(answer="other").to_csv(tmp_path / "f.csv", sep=";", index=False)
    found = json.loads(
        command(
            tmp_path / "f.csv",
            "--task",
            "ranking",
            "--columns",
            "subject=rater",
            "answer=rank",
            "--format",
            "json",
        )
    )
    assert found["counts"] == analyse(frame, "ranking").table("counts").records()
    assert [row["condition"] for row in found["counts"][:15:3]] == [*LENGTHS, "all"]
    assert found["tables"]["ranking-pairs"]["rows"] == analyse(frame, "ranking").table("pairs").records()


def test_a_dataframe_is_analysed_without_django():
    script = (
        "import sys, pandas; from annotation.external.analyse import analyse\n"
        "frame = pandas.DataFrame({'subject': 1, 'item': 7, 'system': list('ABC'), 'answer': [2, None, 1]})\n"
        "print(list(analyse(frame, 'ranking').frame('scores').system), 'django' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "['C', 'A'] False\n"


@pytest.mark.parametrize(
    "ranks",
    [(1, 1, 3), (1, 1, 2), (2, 2, 3), ("1.5", "1.5", "3.0"), ("1,5", "1,5", 3), ("1st", "1st", "3rd")],
)
def test_ties_read_alike_however_they_are_written(ranks):
    report = read(ranked(*ranks))
    assert counted(report) == {("A", "1"): 1, ("B", "1"): 1, ("C", "3"): 1}
    assert (list(report.frame("scores").mean_rank), report.frame("pairs").win_rate[0]) == ([1.5, 1.5, 3], 50)


def test_a_missing_cell_is_skipped_and_told():
    skipped = read(PAIRS + "1,1,X,Y,a\n1,2,X,Y,\n", "pairwise").table("pairwise").notes
    assert "Skipped: 1 choice without a valid answer." in skipped
    report = read(ranked(3, "NA", 1))
    assert counted(report) == {("A", "3"): 1, ("C", "1"): 1}
    assert "Skipped: 1 judgement without a valid answer." in report.table("ranking").notes


def test_status_task_criterion_and_trial_are_honoured():
    text = (
        "subject,status,task,trial,item,system,criterion,answer\n"
        "1,counted,classification,1,1,A,x,yes\n1,counted,classification,1,1,A,y,Can't tell\n"
        "2,extra,classification,1,1,A,x,no\n3,excluded,classification,1,1,A,x,no\n"
        "4,counted,ranking,1,1,A,x,1\n4,counted,ranking,1,1,B,x,2\n4,counted,ranking,2,1,A,x,2\n4,counted,ranking,2,1,B,x,1\n"
    )
    rows = read(text, "classification").table("counts").records()
    assert [(r["criterion"], r["answer"], r["subjects_left_out"]) for r in rows if r["count"]] == [
        ("x", "yes", 2),
        ("y", "cant_tell", 0),
    ]
    assert counted(read(text, "classification", criterion="x", include=["extra"])) == {
        ("A", "yes"): 1,
        ("A", "no"): 1,
    }
    assert list(read(text).frame("scores").mean_rank) == [1.5, 1.5]


def test_choices_score_as_wins_less_losses_and_abstentions_stay_in_the_denominator():
    text = PAIRS + "1,1,X,Y,A\n2,1,Y,X,x\n3,2,X,Y,b\n1,2,X,Y,5\n"
    with pytest.raises(InputError, match=r'line 5: the answer "5" is not A, B, tie.*--abstain'):
        read(text, "pairwise")
    scores = read(text, "pairwise", abstain=True).frame("scores")
    assert (list(scores.score), list(scores.n), list(scores.win_rate)) == (
        [25, -25],
        [4, 4],
        [66.6667, 33.3333],
    )
    assert read(text, "pairwise", answers={"5": "tie"}).frame("scores").win_rate[0] == 62.5


def test_ratings_take_their_scale_from_the_answers():
    assert counted(read(ranked(1, 4, "4.0"), "rating")) == {("A", "1"): 1, ("B", "4"): 1, ("C", "4"): 1}
    report = read(ranked("12,5", 80, "-3"), "rating")
    assert (counted(report), list(report.frame("scores")["mean"])) == ({}, [80, 12.5, -3])


@pytest.mark.parametrize(
    ("ratings", "options", "ends"),
    [
        ((0, 1, 1), {}, (0, 1)),
        ((3, 3, 3), {"ends": (1, 7)}, (1, 7)),
        ((1, 1, 1), {}, (1, 2)),
        ((12, 50, 98), {}, (0, 100)),
        (("2.5e-1", "1E+00", 0.5), {}, (0, 1)),
        ((2, 3, 4), {"ends": (0, 100)}, (0, 100)),
    ],
)
def test_a_scales_ends_are_named_or_else_guessed_and_said_to_be(ratings, options, ends):
    [of] = read(ranked(*ratings), "rating", **options).results
    assert (of.statistics.scale, "is taken to run" in of.notes[0]) == (ends, not options)


def test_a_stray_answer_is_wrong_and_leaves_chance_as_it_is():
    report = read("subject,item,label,answer\n1,1,X,X\n1,2,Y,Yy\n", "label")
    assert "among the 2 classes is right 50.0%" in report.summary[0] and "wrong: “Yy”" in report.summary[0]


def test_labels_are_scored_against_the_true_class_and_none_is_a_class():
    text = "subject,item,label,answer\n1,1,None,none\n2,1,None,Some\n1,2,Some,Some\n2,2,Some,Some\n"
    assert read(text, "label").table("label").rows == [["People", 2, 75, 75]]
    assert read(text, "label").table("confusion").rows == [["None", 2, 50, 50], ["Some", 2, 0, 100]]


@pytest.mark.parametrize(
    ("text", "kind", "options", "message"),
    [
        (ranked(1, 2, 85), "ranking", {}, 'line 4: the answer "85" is not a rank from 1 to 3'),
        (ranked(0, 1, 2), "ranking", {}, 'line 2: the answer "0" is not a rank'),
        (ranked("1.5", 2, 3), "ranking", {}, "line 2: the rank 1.5 is not the mean of tied places"),
        (ranked(1, 2, 3) + "1,1,A,2\n", "ranking", {}, r'line 5: subject "1" ranks "A" again .*line 2'),
        (ranked(1, 2, 3) + ",2,A,2\n", "ranking", {}, "line 5: the subject is empty"),
        (ranked(1, 2, 3), "ranking", {"columns": {"subject": "rater"}}, 'has no column "rater"'),
        (ranked(1, 2, 3), "ranking", {"columns": {"subjet": "item"}}, 'Did you mean "subject"'),
        (ranked("", "", ""), "ranking", {}, "has no answers"),
        (HEAD, "ranking", {}, "has no ranking judgements"),
        (ranked("yes", "no", "maybe"), "classification", {}, 'line 4: the answer "maybe"'),
        (ranked("yes", "no", "no"), "classification", {"gold": "a"}, 'no system "a". It has: A, B, C'),
        ("status," + HEAD + "approved,1,1,A,no\n", "classification", {}, "map it to nothing: status="),
        (
            "condition," + HEAD + "x,1,1,A,no\n,1,2,A,no\n",
            "classification",
            {},
            "line 3: the condition is empty",
        ),
        (ranked("1,200", 2, 3), "rating", {}, "decimal comma or a comma for thousands"),
        (ranked(0, 2, 3), "rating", {"scale": "magnitude"}, "is not above 0"),
        (ranked(1, 2, 6), "rating", {"ends": (1, 5)}, 'line 4: the answer "6" is not from 1 to 5'),
        (ranked(1, 2, 3), "rating", {"ends": (5, 1)}, "the lower one first"),
        (ranked(1, 2, "1e30"), "rating", {}, "is too large"),
        ("rating_ends," + HEAD + "1-5,1,1,A,3\n", "rating", {}, 'line 2: the ends "1-5" are not two numbers'),
        (ranked(1, 2, 3), "rating", {"raters": "few"}, 'no kind of raters "few"'),
        (ranked(1, 2, 3), "rating", {"answers": {"x": "1", "X": "2"}}, 'maps "x" to both "1" and "2"'),
        (PAIRS + "1,1,X,X,A\n", "pairwise", {}, "line 2: a trial needs two different systems"),
        (PAIRS + "1,1,B,A,A\n", "pairwise", {}, "may name a system or a side"),
        ("subject,item,label,answer\n1,1,X,X\n2,1,Y,X\n", "label", {}, "line 3: an earlier row"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, kind, options, message):
    with pytest.raises(InputError, match=message):
        read(text, kind, **options)


def test_every_table_and_figure_comes_in_every_format_whatever_the_names(tmp_path):
    frame = simulated("ranking", 4, quality={r"$\x{$": 1, "=<b>": 0}, conditions=["_a", "b"])
    report = analyse(frame, "ranking")
    for made in map(report.table, report.names):
        empty = [name for name, known in FORMATS.items() if not known.write(made)]
        assert empty == ([] if made.rows else ["jsonl"])  # which has no header
    starts = [
        report.figure(plot, form)[:5]
        for plot, form in zip(("shares", "scores", "pairs"), FIGURE_TYPES, strict=True)
    ]
    assert starts == [b"<?xml", b"%PDF-", b"\x89PNG\r"]
    frame.to_csv(tmp_path / "f.csv", index=False)
    assert "<!-- _a -->" in command(tmp_path / "f.csv", "--task", "ranking", "--plot", "scores")
    with pytest.raises(CommandError, match=r"needs a plot \(--plot\)"):
        command(tmp_path / "f.csv", "--task", "ranking", "--format", "png")


def test_the_papers_table_has_its_intervals_in_columns_for_programs_and_in_a_row_for_print():
    frame = simulated("classification", 6, quality={"A": 0})
    counts, wide = (
        table(frame, "classification", "counts", "answer").loc["yes"],
        analyse(frame, "classification").table("classification"),
    )
    flat = pd.read_csv(io.BytesIO(FORMATS["csv"].write(wide))).iloc[0]
    assert (flat["all yes ci_low"], flat["all yes ci_high"]) == (counts.ci_low, counts.ci_high)
    assert wide.for_print().rows[1][:2] == ["", f"{int(counts.ci_low)}–{int(counts.ci_high) + 1}"]


def test_systems_that_differ_only_in_case_each_win_under_their_own_name():
    report = read(PAIRS + "1,1,gpt,GPT,gpt\n", "pairwise")
    assert counted(report) == {("gpt", "win"): 1, ("GPT", "loss"): 1}


def test_the_choice_of_raters_reaches_the_statistics():
    frame = simulated("ranking", 2, 2)
    found = [
        table(frame, "ranking", "pairs", **options).raters.iloc[0] for options in ({}, {"raters": "fixed"})
    ]
    assert found == ["random", "fixed"]
