"""Conformance checks for plugins. Each raises `ConformanceError` with the faults that it found and their remedies."""

from selectfw.testing.classifiers import check_classifier
from selectfw.testing.extractors import check_extractor
from selectfw.testing.faults import ConformanceError
from selectfw.testing.parameters import check_declarations
from selectfw.testing.searches import check_search
from selectfw.testing.transforms import check_transform

__all__ = [
    "ConformanceError",
    "check_classifier",
    "check_declarations",
    "check_extractor",
    "check_search",
    "check_transform",
]
