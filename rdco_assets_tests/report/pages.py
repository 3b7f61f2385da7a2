"""Reads a page's tables and charts back out of its HTML."""

import base64
import re
from dataclasses import dataclass
from functools import cached_property
from json import loads

import numpy as np
from lxml import html


@dataclass
class Html:
    source: str

    @cached_property
    def tree(self):
        return html.fromstring(self.source, parser=html.HTMLParser(huge_tree=True))

    def data(self, name):
        return loads(self.tree.get_element_by_id(name).text)

    @property
    def markup(self):
        """Less the charting library."""
        return re.sub(r"<script>.*?</script>", "", self.source, count=1, flags=re.S)

    def texts(self, path):
        return [" ".join(element.text_content().split()) for element in self.tree.xpath(path)]

    @property
    def text(self):
        return " ".join(self.texts("//body/*[not(self::script)]"))

    @property
    def first_screen(self):
        return self.texts("//body/nav[1]/preceding-sibling::*")

    def rows(self, css_class, number=1):
        """The cells of a table, less its header."""
        [table] = self.tree.xpath(f"(//table[contains(@class, '{css_class}')])[{number}]")
        return [[" ".join(cell.text_content().split()) for cell in row] for row in table.xpath("tr")[1:]]

    def traces(self, heading, number=1):
        """By name, those of a chart after a heading, each with its `x` and `y`."""
        path = f"((//h2|//h3)[starts-with(., '{heading}')])[1]/following::div[@class='chart'][{number}]/@data-figure"
        charts = self.data("chart-data")
        return {
            trace.get("name", place): trace | {axis: unpacked(charts["series"][trace[axis]]) for axis in "xy"}
            for place, trace in enumerate(charts["figures"][int(self.tree.xpath(path)[0])]["data"])
        }

    @property
    def trials(self):
        found = self.data("trial-data")
        rows = (dict(zip(found["columns"], row, strict=True)) for row in found["rows"])
        return {row["id"]: row | {name: found["texts"][row[name]] for name in found["shared"]} for row in rows}


def unpacked(values):
    return np.frombuffer(base64.b64decode(values["bdata"]), values["dtype"]) if isinstance(values, dict) else values


def report_of(user, *options):
    user.run("report", "--output", path := user.root.parent / "page.html", *options)
    return Html(path.read_text())
