"""The data of the report. They ship with the package, so nothing is downloaded."""

from analysis.datasets._bundled import load_smartwatch
from analysis.datasets._colored import load_colored_mnist
from analysis.datasets._images import load_fashion_mnist

__all__ = ["load_colored_mnist", "load_fashion_mnist", "load_smartwatch"]
