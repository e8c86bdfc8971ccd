"""This migration keeps the instructions that an opened study's subjects read, where the default changed."""

from typing import Any

from django.db import migrations

FIRST_RELEASE = {
    "classification": {
        "en": "You will see {trials} short texts, one at a time. Some were written by people and "
        "some by a computer, and they may stop in the middle of a sentence.\n\nTell us whether "
        "each one seems natural or artificial. Follow your intuition.",
        "it": "Vedrai {trials} brevi testi, uno alla volta. Alcuni sono stati scritti da persone e "
        "altri da un computer, e possono interrompersi a metà frase.\n\nPer ciascuno, dicci se "
        "ti sembra naturale o artificiale. Segui il tuo intuito.",
    },
    "label": {
        "en": "You will see {trials} texts, one at a time.\n\nFor each one, choose the answer that "
        "fits it best. If you aren't sure, make your best guess.",
        "it": "Vedrai {trials} testi, uno alla volta.\n\nPer ciascuno, scegli la risposta più adatta."
        " In caso di dubbio, scegli quella che ti sembra più probabile.",
    },
    "pairwise": {
        "en": "You will see {trials} pairs of texts. Some may have been written by people and some "
        "by a computer.\n\nFor each pair, choose the text that seems more natural. Follow your "
        "intuition.",
        "it": "Vedrai {trials} coppie di testi. Alcuni possono essere stati scritti da persone e "
        "altri da un computer.\n\nPer ogni coppia, scegli il testo che ti sembra più naturale. "
        "Segui il tuo intuito.",
    },
    "ranking": {
        "en": "You will see {trials} sets of short texts. Some were written by people and some by a"
        " computer, and they may stop in the middle of a sentence.\n\nPut each set in order: 1 "
        "goes to the text that seems the most natural. Follow your intuition.",
        "it": "Vedrai {trials} gruppi di brevi testi. Alcuni sono stati scritti da persone e altri "
        "da un computer, e possono interrompersi a metà frase.\n\nMetti in ordine ogni gruppo: "
        "assegna 1 al testo che ti sembra più naturale. Segui il tuo intuito.",
    },
    "rating": {
        "en": "You will see {trials} pages of texts. Some may have been written by people and some "
        "by a computer.\n\nRate how natural each text seems. Follow your intuition.",
        "it": "Vedrai {trials} pagine di testi. Alcuni possono essere stati scritti da persone e "
        "altri da un computer.\n\nValuta quanto ti sembra naturale ogni testo. Segui il tuo "
        "intuito.",
    },
}


def keep_instructions(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("annotation", "Study").objects.exclude(status="draft"):
        language = study.spec_data.get("language", "en").split("-")[0].lower()
        for task in study.spec_data["tasks"]:
            if task.get("question") and not task.get("criteria"):
                texts = FIRST_RELEASE[task["kind"]]
                task.setdefault("strings", {}).setdefault("instructions", texts.get(language, texts["en"]))
        study.save(update_fields=["spec_data"])


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_terms_and_platforms")]

    operations = [migrations.RunPython(keep_instructions, migrations.RunPython.noop)]
