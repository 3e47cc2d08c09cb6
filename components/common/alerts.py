"""Messages for someone who is not watching, sent through Apprise to the URLs in PIXELGATE_NOTIFY.

A URL is a password, so nothing here logs one, or an error that might quote one.
"""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from pixelgate.components.common.progress import log

VARIABLE = "PIXELGATE_NOTIFY"

Event = Literal["rejected", "failed", "drifted", "published"]

_SEVERITIES = {
    "rejected": "warning",
    "failed": "failure",
    "drifted": "warning",
    "published": "success",
}
# Chat services ring a whole room for these, even in plain text.
_MENTION = re.compile(r"@(?=(everyone|here|channel|all|room)\b)|(?<=<)@", re.IGNORECASE)


class Alert(NamedTuple):
    event: Event
    model: str
    """The model's name."""
    what_happened: str
    served_version: int | Literal["unknown"] | None
    what_to_do: str

    @property
    def title(self) -> str:
        return f"pixelgate {self.model}: {self.event}"

    @property
    def body(self) -> str:
        still = "" if self.event == "published" else "still "
        served = "Nothing is served."
        if self.served_version == "unknown":
            served = "What is served has not changed."
        elif self.served_version:
            served = f"Version {self.served_version} is {still}served."
        text = "\n".join([self.what_happened, served, self.what_to_do])
        text = _MENTION.sub("@\N{ZERO WIDTH SPACE}", text)
        return text.encode(errors="backslashreplace").decode()  # A file's name need not be UTF-8.


def send(alert: Alert) -> None:
    """Warns of each URL that the alert did not reach, and never raises."""
    for number, url in enumerate(_urls(), start=1):
        if not _deliver(alert, url):
            log.warning("The alert was not delivered to URL %d of %s.", number, VARIABLE)


def check_urls() -> None:
    """Warns of a mistyped URL now, so that it is not found out on the night that it is needed."""
    for number, url in enumerate(_urls(), start=1):
        from apprise import Apprise

        with _silence():
            is_known = Apprise().add(url)
        if not is_known:
            log.warning(
                "URL %d of %s is not one that Apprise knows, so it gets no alerts. "
                "A plain webhook is json://HOST/PATH, or jsons:// for HTTPS.",
                number,
                VARIABLE,
            )


def _urls() -> list[str]:
    if not (text := os.environ.get(VARIABLE, "").strip()):
        return []
    from apprise.utils.parse import parse_urls  # Late: most commands send nothing.

    return parse_urls(text)


def _deliver(alert: Alert, url: str) -> bool:
    from apprise import Apprise

    try:
        with _silence():
            # Told that it is text, Apprise escapes it for the services that read markup.
            result = Apprise(url).notify(
                alert.body, alert.title, _SEVERITIES[alert.event], body_format="text"
            )
    except Exception:
        return False
    return bool(result)


@contextmanager
def _silence() -> Iterator[None]:
    """Apprise and urllib3 log the addresses that they call."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)
