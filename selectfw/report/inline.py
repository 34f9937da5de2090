"""A figure's SVG as a part of the page."""

import re
from functools import lru_cache
from xml.etree import ElementTree

from markupsafe import Markup

from selectfw.report.figures import canvas
from selectfw.report.figures.panels import STRIP

_SPARE_DIGITS = re.compile(r"(?<=\.\d\d)\d+")
_COLOUR = re.compile(r"#[0-9a-f]{6}\b")
_GEOMETRY = ("x", "y", "d", "transform")
_THEMED = {
    "#ffffff": "var(--paper)",
    canvas.INK: "var(--ink)",
    canvas.SOFT: "var(--soft)",
    canvas.SLATE: "var(--slate)",
    canvas.GREY: "var(--grey)",
    canvas.PALE: "var(--pale)",
    canvas.FAINT: "var(--faint)",
    canvas.BAR: "var(--bar)",
    canvas.BLUE: "var(--blue)",
    canvas.RED: "var(--red)",
}
"""The colours that follow the reader's theme, by their names in report.css."""


@lru_cache(1024)
def _themed(style: str) -> str:
    return _COLOUR.sub(lambda found: _THEMED.get(found[0], found[0]), style)


def _attribute(name: str, value: str) -> str:
    if name in _GEOMETRY:
        return " ".join(_SPARE_DIGITS.sub("", value).split())
    return _themed(value) if name == "style" else value


def inline(svg: str) -> Markup:
    """At a third of the size, and without the style sheet and the ids that would clash with other figures'."""
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        # HTML knows SVG's namespaces without being told.
        element.tag, element.tail = element.tag.rpartition("}")[2], None
        element.attrib = {name.rpartition("}")[2]: _attribute(name, value) for name, value in element.items()}
        if element.tag != "text":
            element.text = None
        if element.tag == "g" and not element.get("id", "").startswith(STRIP):
            element.attrib.pop("id", None)
    for group in root.iter("g"):
        # The markers of a scatter plot each repeat one style.
        styles = {(child.tag, child.get("style")) for child in group}
        if len(group) > 1 and len(styles) == 1 and group[0].tag == "use" and "style" not in group.attrib:
            for child in group:
                group.set("style", child.attrib.pop("style", ""))
    del root.attrib["width"], root.attrib["height"]
    return Markup(ElementTree.tostring(root, encoding="unicode"))
