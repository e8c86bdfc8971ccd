import pytest
from playwright.sync_api import expect

from tests.browser.steps import downloaded, follow, log_in, press
from tests.labelled import labelled_texts, write_labelled


@pytest.mark.slow
def test_from_labelled_texts_to_a_new_texts_label_without_a_terminal(installation, new_page, tiny_model):
    texts = labelled_texts({"alto": 20, "basso": 20}, splits=("train", "test"))
    installation.env["PYTHONPROFILEIMPORTTIME"] = "1"
    installation.serve()
    page = log_in(new_page(), installation)
    follow(page, "set up an experiment")
    page.get_by_label("Labelled texts").set_input_files(write_labelled(installation.folder / "e.csv", texts))
    press(page, "Store the texts")
    expect(page.get_by_text("Tiny classes")).to_be_visible()

    follow(page, "Generative")
    for label, value in {"Model": str(tiny_model), "Epochs": "6", "Learning rate": "0.002"}.items():
        page.get_by_label(label, exact=True).fill(value)
    press(page, "Estimate time and disk")
    expect(page.locator("#evaluation")).to_contain_text("2 jobs, about", timeout=120_000)
    press(page, "Start")
    expect(page.locator("#evaluation .badge")).to_have_text("done", timeout=120_000)
    run = page.url

    follow(page, "Results and exports")
    predictions = downloaded(page, "predictions")
    share = 100 * sum(row["label"] == row["predicted"] for row in predictions) / 20
    expect(page.locator("#accuracy tr", has_text="Generative").locator("td").nth(4)).to_have_text(f"{share}")
    follow(page, "Texts and their predictions")
    follow(page, "3")
    assert page.locator("#tokens").inner_text() == texts[2].text
    expect(page.locator("#tokens mark").first).to_be_visible()
    assert (
        page.evaluate("[...document.querySelectorAll('figure img')].map(i => i.naturalWidth > 0)")
        == [True] * 2
    )

    page.goto(run)
    press(page, "Train on all the data")
    page.get_by_role("link", name="Label new texts").click(timeout=120_000)
    page.get_by_label("Text", exact=True).fill("il vento lento cerca un libro e il caffè trova un vento")
    press(page, "Label")
    expect(page.locator(".verdict")).to_have_text("Identified as basso", timeout=120_000)
    imported = {line.rpartition("|")[2].strip() for line in installation.log.read_text().splitlines()}
    assert "granian" in imported and "torch" not in imported
