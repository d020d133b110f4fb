"""What a browser would send for a page's fields, left as they are."""

from html.parser import HTMLParser


class Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.open, self.in_template = {}, None, False

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.in_template |= tag == "template"
        if self.in_template:
            return
        if tag == "input" and attributes.get("type") in ("checkbox", "radio"):
            if "checked" in attributes:
                self.values[attributes["name"]] = attributes.get("value", "on")
        elif tag == "input" and attributes.get("type") != "file":
            self.values[attributes["name"]] = attributes.get("value", "")
        elif tag in ("textarea", "select"):
            self.open = (tag, attributes["name"])
            self.values[attributes["name"]] = ""
        elif tag == "option" and "selected" in attributes:
            self.values[self.open[1]] = attributes["value"]

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.values[self.open[1]] += data.removeprefix("\n")

    def handle_endtag(self, tag):
        self.in_template &= tag != "template"
        if tag in ("textarea", "select"):
            self.open = None


def form_values(html):
    fields = Fields()
    fields.feed(html if isinstance(html, str) else html.content.decode())
    return fields.values
