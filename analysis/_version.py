"""The version and its release date, which is also the date stamped into every built file."""

from datetime import UTC, datetime

VERSION = "2.0.0"
RELEASED = datetime(2026, 12, 29, tzinfo=UTC)
