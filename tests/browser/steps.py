import csv


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).click()
    # For a moment a subject's page ignores a touch in the same place, as the second of a double tap.
    page.locator(".cover").wait_for(state="detached")


def follow(page, name):
    press(page, name, "link")


def begin(page, link):
    page.goto(link)
    press(page, "I agree to take part")
    press(page, "Start")
    return page


def texts(page):
    return page.locator(".stimulus").all_inner_texts()


def log_in(page, installation):
    page.goto(installation.url)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(installation.password)
    press(page, "Log in")
    return page


def downloaded(page, table):
    with page.expect_download() as download:
        page.locator("#exports tr", has_text=table).get_by_role("link", name="CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def point(locator, across=0.5):
    """Return the place that lies halfway down the element, and that share of the way across it."""
    box = locator.bounding_box()
    return {"x": box["x"] + box["width"] * across, "y": box["y"] + box["height"] / 2}


def badges(page):
    return page.locator(".rank").all_inner_texts()
