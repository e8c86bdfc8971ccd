def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).click()


def follow(page, name):
    press(page, name, "link")


def begin(page, link):
    page.goto(link)
    press(page, "I agree to take part")
    press(page, "Start")
    return page


def texts(page):
    return page.locator(".stimulus").all_inner_texts()
