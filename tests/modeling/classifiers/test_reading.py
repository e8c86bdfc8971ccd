"""The licensed corpora's layouts are tested on small files written here, from their documentation."""

import io
import json
import zipfile

import pytest

from modeling.classifiers.data.reading import opened, read_corpus, read_ids, read_new_texts, uploaded
from modeling.classifiers.data.texts import LabelledText
from workspace.core.errors import InputError
from workspace.files.text import TextFile


def zipped(files, top="corpus/"):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in (files | {"__MACOSX/._x.txt": "\0", "a/.DS_Store": "\0"}).items():
            archive.writestr(top + name, text)
    return uploaded(content, "corpus.zip")


@pytest.fixture(params=["folder", "zip"])
def read(request, tmp_path):
    def from_folder(files, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        with opened(tmp_path) as source:
            return read_corpus(source, **options)

    return from_folder if request.param == "folder" else lambda files, **o: read_corpus(zipped(files), **o)


def table(text, name="t.csv"):
    return read_corpus(uploaded(io.BytesIO(text.encode()), name)).texts


def test_csv_and_jsonl_give_the_same_texts():
    expected = [
        LabelledText("7", "NA", "None", "a", "P1", "low", "dev"),
        LabelledText("8", "1", "two\nlines, here", "", "", "", "train"),
    ]
    header = ["id", "label", "text", "author", "prompt", "proficiency", "split"]
    rows = [
        [7, "NA", "None", "a", "P1", "low", "Validation"],
        [8, 1, "two\nlines, here", None, "", "", "train"],
    ]
    assert (
        table("\n".join(json.dumps(dict(zip(header, r, strict=True))) for r in rows), "t.jsonl") == expected
    )
    typed = '7;NA;None;a;P1;low;val\r\n8; 1 ;"two\r\nlines, here";;;;Train\r\n;;;;;;\r\n'
    assert table(f"\ufeff{';'.join(header).title()}\r\n{typed}") == expected


def test_texts_without_ids_are_numbered():
    assert table("text,label\nx,a\ny,b\n") == [LabelledText("1", "a", "x"), LabelledText("2", "b", "y")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\nx,a\n  ,b\n", "line 3: the text is empty"),
        ("text,label\nx,\n", "line 2: the label is empty"),
        ("id,text,label\n1,x,a\n1,y,b\n", 'line 3: the id "1" is taken, by t.csv, line 2'),
        ("text,label,split\nx,a,holdout\n", 'line 2: the split is "holdout"'),
        ("text,language\nx,a\n", "label"),
        (f"text,label\nx,{'a' * 201}\n", "the label is longer than 200"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(content, message):
    with pytest.raises(InputError, match=message):
        table(content)


def test_a_folder_per_class(read):
    corpus = read({"README.txt": "About", "Español/1.txt": "uno\n", "Thai/2.txt": "two", "Thai/x.png": ""})
    assert corpus.texts == [LabelledText("1", "Español", "uno"), LabelledText("2", "Thai", "two")]


def test_folders_of_splits_hold_folders_of_classes(read):
    texts = read({"train/a/1.txt": "x", "train/b/1.txt": "y", "test/a/1.txt": "z"}).texts
    assert [(t.id, t.label, t.split) for t in texts] == [
        ("test/a/1", "a", "test"),
        ("train/a/1", "a", "train"),
        ("train/b/1", "b", "train"),
    ]


def test_an_empty_file_in_a_class_is_named(read):
    with pytest.raises(InputError, match=r"b/2\.txt: the text is empty"):
        read({"a/1.txt": "x", "b/2.txt": "\n"})


TOEFL11 = {
    "data/text/index.csv": "Filename,Prompt,Language,Score Level\n88.txt,P6,DEU,high\n9.txt,P1,ZHO,low\n"
    "10.txt,P2,TUR,medium\n",
    "data/text/index-training.csv": "88.txt,P6,DEU,high\n",
    "data/text/index-dev.csv": "9.txt,low,P1\n",
    "data/text/index-test.csv": "10.txt\n",
    **{f"data/text/responses/original/{n}.txt": f"It's essay {n}.\n" for n in (88, 9, 10)},
    **{f"data/text/responses/tokenized/{n}.txt": f"It 's essay {n} .\n" for n in (88, 9, 10)},
}


def test_toefl11_is_tokenised_and_has_the_papers_codes(read):
    corpus = read(TOEFL11)
    assert (corpus.layout, corpus.texts) == (
        "toefl11",
        [
            LabelledText("88", "GER", "It 's essay 88 .", "", "P6", "high", "train"),
            LabelledText("9", "CHI", "It 's essay 9 .", "", "P1", "low", "dev"),
            LabelledText("10", "TUR", "It 's essay 10 .", "", "P2", "medium", "test"),
        ],
    )
    assert read(TOEFL11, original=True).texts[0].text == "It's essay 88."


def test_a_missing_essay_is_named(read):
    with pytest.raises(InputError, match=r"tokenized/9\.txt is missing"):
        read({name: text for name, text in TOEFL11.items() if not name.endswith("tokenized/9.txt")})


def test_the_2017_shared_task_keeps_its_zero_padded_ids(read):
    header = "test_taker_id,speech_prompt,essay_prompt,L1\n"
    corpus = read(
        {
            "data/labels/train/labels.train.csv": header + "00001,P1,P7,ARA\n",
            "data/labels/dev/labels.dev.csv": header + "2,P2,P3,GER\n",
            "data/essays/train/tokenized/00001.txt": "One .",
            "data/essays/dev/tokenized/00002.txt": "Two .",
        }
    )
    assert corpus.texts == [
        LabelledText("00001", "ARA", "One .", prompt="P7", split="train"),
        LabelledText("00002", "GER", "Two .", prompt="P3", split="dev"),
    ]


def test_icle_loses_the_line_that_gives_the_label_away(read):
    corpus = read(
        {
            "metadata.csv": "File name,Native language\nBGSU1003,Bulgarian\nFRUC1027,French\nXX1,Czech\n",
            "texts/BGSU1003.txt": "<ICLE-BG-SUN-0003.1>\nIt is time.",
            "texts/FRUC1027.txt": "\ufeff<ICLE-FR-UCL-0027.2>\r\nOne <*> knows.",
        }
    )
    assert [(t.label, t.text) for t in corpus.texts] == [
        ("Bulgarian", "It is time."),
        ("French", "One <*> knows."),
    ]
    assert corpus.notes == ["Left out 1 text without a file: XX1."]


def test_pelic_keeps_first_versions_and_their_authors(read):
    rows = "1,eq0,Arabic,5,1,First try,4\n2,eq0,Arabic,5,2,Second try,4\n3,am8,Thai,5,1,,3\n"
    corpus = read({"PELIC_compiled.csv": "answer_id,anon_id,L1,question_id,version,text,level_id\n" + rows})
    assert corpus.texts == [LabelledText("1", "Arabic", "First try", "eq0", "5", "4")]
    assert [note.split(":")[0] for note in corpus.notes] == [
        "Left out 1 text as later versions",
        "Left out 1 text without words or a language",
    ]


def test_pelic_is_known_after_a_spreadsheet_has_saved_it():
    saved = "sep=;\nAnswer_ID;Anon_ID;L1;Question_ID;Version;Text\n1;eq0;Arabic;5;1.0;First try\n"
    assert table(saved) == [LabelledText("1", "Arabic", "First try", "eq0", "5")]


def test_ids_are_lines_or_a_column():
    assert read_ids(TextFile("ids.txt", " 3\n\nb 1\n")) == ["3", "b 1"]
    assert read_ids(TextFile("ids.csv", "Subset,\nlabel,ID\na,3\nb,4\n")) == ["3", "4"]
    with pytest.raises(InputError, match="lists no ids"):
        read_ids(TextFile("ids.csv", "id\n"))


def test_new_texts_are_rows_files_or_one_text():
    assert read_new_texts(TextFile("n.csv", 'text\n"a, b"\nc\n')) == {"1": "a, b", "2": "c"}
    assert read_new_texts(TextFile("essay.txt", "a\nb\n")) == {"essay.txt": "a\nb"}
    assert read_new_texts(zipped({"1.txt": "a", "2.txt": "b"}, top="")) == {"1.txt": "a", "2.txt": "b"}
