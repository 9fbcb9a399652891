"""Progress of long work, as log records."""

import logging

log = logging.getLogger(__name__)


class Progress:
    """Call it with the share that is done. It logs each quarter, and each hundredth for a handler that draws a bar."""

    def __init__(self, what: str) -> None:
        self._what, self._percent = what, -1

    def __call__(self, done: float) -> None:
        if (percent := int(100 * done)) > self._percent:
            level = logging.INFO if percent // 25 > self._percent // 25 else logging.DEBUG
            log.log(level, "%s: %d%%", self._what, percent, extra={"progress": percent})
            self._percent = percent


def duration(seconds: float) -> str:
    """A rough length of time in words, such as `12 minutes`."""
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
