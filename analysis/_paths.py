"""Where the report's sources and the caches are."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent

# A wheel carries the report's sources inside the package; a checkout has them beside it.
_BUNDLED = PACKAGE / "_bundled"
PROJECT = _BUNDLED if _BUNDLED.is_dir() else PACKAGE.parent

CITATION = Path(os.environ.get("STUBBORN_CITATION") or PROJECT / "CITATION.cff")
QUARTO_CONFIG = PROJECT / "_quarto.yml"
REPORT = PROJECT / "report"
FONTS = REPORT / "fonts"
PUBLISHED = REPORT / "published"

MANIFEST = ".stubborn-files"  # in an output folder: what builds put there, and so may replace


def user_cache() -> Path:
    return platformdirs.user_cache_path("stubborn-features")


def step_cache() -> Path:
    """Results of costly steps. Moving it gives a cold build that need not fetch Quarto again."""
    return Path(os.environ.get("STUBBORN_STEP_CACHE") or user_cache() / "steps")
