"""The forms of an admin page, as a browser without JavaScript sends them."""

import html
from html.parser import HTMLParser


class Form:
    def __init__(self, client, action):
        self.client, self.action, self.data, self.visible = client, action, {}, set()

    def __getitem__(self, name):
        return "\n".join(self.data.get(name, []))

    def send(self, **typed):
        """Return the page that the browser ends on."""
        return Page(self.client, self.client.post(self.action, self.data | typed, follow=True), self.action)


class Page(HTMLParser):
    def __init__(self, client, reply, url):
        super().__init__()
        self.client, self.reply, self.forms = client, reply, []
        self.url = reply.redirect_chain[-1][0] if reply.redirect_chain else url
        self._form = self._name = self._first_option = self._typing = None
        self.text = reply.text if "html" in reply.get("Content-Type", "") and not reply.streaming else ""
        self.feed(self.text)

    def says(self, words):
        return words in " ".join(html.unescape(self.text).split())

    @property
    def form(self):
        """The page's last form."""
        return self.forms[-1]

    def button(self, ending):
        return next(form for form in self.forms if form.action.endswith(ending))

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form" and attrs.get("method") == "post" and attrs.get("id") != "logout-form":
            self._form = Form(self.client, attrs.get("action") or self.url)
            self.forms.append(self._form)
        elif self._form and tag in ("input", "textarea", "select"):
            self._start_input(tag, attrs)
        elif self._name and tag == "option":
            if self._first_option is None:
                self._first_option = [attrs["value"]]
            if "selected" in attrs:
                self._form.data[self._name].append(attrs["value"])

    def _start_input(self, tag, attrs):
        name, kind = attrs.get("name"), attrs.get("type")
        if not name or "__prefix__" in name or "disabled" in attrs or kind in ("file", "submit"):
            return
        values = self._form.data.setdefault(name, [])
        if kind != "hidden":
            self._form.visible.add(name)
        if tag == "select":
            self._name, self._first_option = name, [] if "multiple" in attrs else None
        elif tag == "textarea":
            values.append("")
            self._typing = values
        elif kind not in ("checkbox", "radio") or "checked" in attrs:
            values.append(attrs.get("value", "on" if "checked" in attrs else ""))

    def handle_data(self, data):
        if self._typing:
            self._typing[-1] = data.strip().replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self._typing = None
        if tag == "select" and self._name:
            self._form.data[self._name] = self._form.data[self._name] or self._first_option or []
            self._name = None
        elif tag == "form":
            self._form = None


def load(client, url):
    return Page(client, client.get(url, follow=True), url)
