"""Tiny studies for the report's tests, and their pages as a reader sees them."""

import re
from dataclasses import replace
from functools import cached_property
from html.parser import HTMLParser

import numpy as np
import pandas as pd

import selectfw
from selectfw.report.figures import drawings
from selectfw.report.page import page_of

QUICK = {"validation": {"folds": 3}, "importance": {"subsets": 6, "max_size": 2}, "tuning": {"trials": 3}}
BARE = {"validation": {"folds": 0}, "importance": {"subsets": 0}, "selection": {"search": "none"}}
SCRIPT = "<script>document.title='ran'</script>"
IMAGE = "<img src=x onerror=\"document.title='ran'\">"
LONG = "a_very_long_name_" * 5 + "W" * 60
_APART = ("td", "th", "small", "text", "dd", "dt", "li", "p", "span")


def table(features, classes, rows=12):
    """`rows` of each class, whose centres differ in the first four features."""
    rng = np.random.default_rng(0)
    y, X = np.repeat(np.arange(len(classes)), rows), rng.normal(size=(rows * len(classes), len(features)))
    X[:, :4] += 2 * rng.normal(size=(len(classes), 4))[y, : len(features)]
    return pd.DataFrame(X, columns=features).assign(kind=np.array(classes)[y])


def run(frame, data=None, out=None, **spec):
    spec = QUICK | {"classifiers": ["lda"], "data": {"label": "kind"} | (data or {})} | spec
    return selectfw.run(spec, out, data=frame, jobs=0)


class _Parser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(re.sub(r"<(style|title)\b.*?</\1>", "", html, flags=re.S))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self.pieces.append(" " * (tag in _APART))

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.pieces.append(data)


class Page:
    """The tags and the visible text of some HTML."""

    def __init__(self, html):
        self.html = html

    @cached_property
    def _parsed(self):
        return _Parser(self.html)

    @property
    def tags(self):
        return self._parsed.tags

    @cached_property
    def text(self):
        return " ".join("".join(self._parsed.pieces).split())

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]

    def part(self, name):
        """The text of the header or the section with this id, or "" if there is none."""
        found = re.search(rf'<(header|section) id="{name}">(.*?)</\1>', self.html, re.S)
        return Page(found[2]).text if found else ""

    def rows(self, heading):
        """Of the first table with such a column, each as its cells' text by their headings."""
        found = next(each for each in re.findall("<table.*?</table>", self.html, re.S) if f">{heading}</th>" in each)
        lines = [re.split(r"<t[hd]\b[^>]*>", line)[1:] for line in re.split(r"<tr\b", found)[1:]]
        headings, *rows = ([cell.strip() for cell in Page("¦".join(line)).text.split("¦")] for line in lines)
        return [dict(zip(headings, row, strict=True)) for row in rows]


def page(results, **changes):
    """With every caption, but with the figures left blank, since drawing takes most of the time."""
    outcome = replace(results.outcome, **changes)
    return Page(page_of(outcome, results.predictions, dict.fromkeys(drawings(outcome), "")))
