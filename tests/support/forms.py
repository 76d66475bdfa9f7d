"""Reads the forms and htmx buttons out of a page, to send them as a browser would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

HTMX = {"HX-Request": "true"}


@dataclass
class Form:
    url: str
    values: dict = field(default_factory=dict)
    # Each visible input, with its choices if it has any.
    inputs: dict = field(default_factory=dict)

    def send(self, client, **typed):
        """None unticks a box."""
        values = {key: value for key, value in (self.values | typed).items() if value is not None}
        return client.post(self.url, values, headers=HTMX)


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.forms, self.buttons, self.regions = [], [], []
        self._select = self._textarea = None
        self.feed(response.text)

    def form(self, slug, index=0):
        return [form for form in self.forms if f"form={slug}&" in f"{form.url}&"][index]

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, value = given.get("name"), given.get("value", "")
        if tag == "form":
            self.forms.append(Form(given.get("hx-post", "")))
        elif "hx-post" in given:
            self.buttons.append(given["hx-post"])
        elif "hx-get" in given:
            self.regions.append(given["hx-get"])
        elif self.forms and tag in ("input", "select", "textarea", "option"):
            self._read_input(self.forms[-1], tag, name, value, given)

    def _read_input(self, form, tag, name, value, given):
        if tag == "option" and self._select:
            form.inputs[self._select].append(value)
            if "selected" in given or self._select not in form.values:
                form.values[self._select] = value
        elif tag == "select" and name:
            self._select, form.inputs[name] = name, []
        elif given.get("type") == "checkbox":
            form.inputs.setdefault(name, []).append(value or "on")
            if "checked" in given:
                form.values.setdefault(name, []).append(value or "on")
        elif name:
            form.values[name] = value
            self._textarea = name if tag == "textarea" else None
            if given.get("type") != "hidden":
                form.inputs[name] = []

    def handle_data(self, data):
        if self._textarea:
            self.forms[-1].values[self._textarea] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._textarea = None
        if tag == "select":
            self._select = None
