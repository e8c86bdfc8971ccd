import json
import textwrap
from io import BytesIO

import pytest

from modeling.text.reading import documents_in

SENTENCES = {
    "Hebrew": "הרכבת יצאה מהתחנה מוקדם בבוקר והנוסעים ישבו בשקט ליד החלונות הגדולים והביטו בשדות. ",
    "Arabic": "غادر القطار المحطة في الصباح الباكر وجلس الركاب بهدوء قرب النوافذ الكبيرة ينظرون إلى الحقول؟ ",
    "Hindi": "रेलगाड़ी सुबह जल्दी स्टेशन से निकली और यात्री बड़ी खिड़कियों के पास चुपचाप बैठे रहे। ",
    "Korean": "기차는 아침 일찍 역을 떠났고 승객들은 큰 창문 옆에 조용히 앉아 들판을 바라보았다. ",
    "Chinese": "火车一大早就离开了车站，乘客们安静地坐在大窗户旁边看着田野。",
    "Japanese": "列車は朝早く駅を出発し、乗客は大きな窓のそばに静かに座っていた。",
    "Thai": "รถไฟออกจากสถานีแต่เช้าตรู่และผู้โดยสารนั่งเงียบอยู่ข้างหน้าต่าง",
    "Thai phrases": "รถไฟออกจากสถานี แต่เช้าตรู่ และผู้โดยสาร นั่งเงียบ อยู่ข้างหน้าต่าง ",
}


def texts_in(content, name="book.txt"):
    return [document.text for document in documents_in(BytesIO(content.encode()), name)]


@pytest.mark.parametrize("script", SENTENCES)
def test_wrapped_lines_are_joined_in_scripts_without_capitals(script):
    paragraph = (SENTENCES[script] * 12).strip()
    assert texts_in(textwrap.fill(paragraph, 58)) == [paragraph]


@pytest.mark.parametrize("script", ["Hebrew", "Arabic", "Hindi", "Korean", "Chinese", "Japanese"])
def test_a_sentence_to_a_line_is_not_wrapped(script):
    lines = "\n".join([SENTENCES[script].strip()] * 12)
    assert texts_in(lines) == [lines]


def test_one_long_line_does_not_hide_that_the_others_are_wrapped():
    lines = textwrap.wrap(SENTENCES["Hebrew"] * 12, 58)
    lines[3] += " " + lines[4]
    assert texts_in("\n".join(lines)) == [" ".join(lines)]


def test_a_json_array_is_a_corpus():
    assert texts_in(json.dumps([{"text": "One."}, {"text": "Two."}], indent=1), "a.json") == ["One.", "Two."]
