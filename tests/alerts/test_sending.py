import logging
import socket

import pytest

from pixelgate.components.common import alerts
from pixelgate.components.common.alerts import Alert
from tests.webhook import SECRET, webhook  # noqa: F401

REJECTION = Alert("rejected", "flowers", "Roses got worse.", 3, "Read the report.")


@pytest.fixture
def hook(webhook, caplog):  # noqa: F811
    caplog.set_level(logging.DEBUG)
    yield webhook
    assert SECRET not in "".join(record.getMessage() for record in caplog.get_records("call"))


def test_an_alert_says_what_happened_what_is_served_and_what_to_do(hook):
    alerts.send(REJECTION)
    [alert] = hook.alerts
    assert (alert["title"], alert["type"]) == ("pixelgate flowers: rejected", "warning")
    assert alert["message"] == "Roses got worse.\nVersion 3 is still served.\nRead the report."


@pytest.mark.parametrize("separator", [" ", ",", ", ", "\n", "\r\n"])
def test_every_url_gets_it(hook, monkeypatch, separator):
    monkeypatch.setenv(alerts.VARIABLE, f"{hook.url}{separator}{hook.url}-2\n")
    alerts.send(REJECTION)
    assert len(hook.alerts) == 2


def test_a_class_name_stays_text(hook, monkeypatch):
    hostile = REJECTION._replace(what_happened="<b>a</b> @everyone me@example.org \udcff")
    alerts.send(hostile)
    monkeypatch.setenv(alerts.VARIABLE, f"{hook.url}?format=html")
    alerts.send(hostile)
    plain, html = (alert["message"] for alert in hook.alerts)
    assert plain.startswith("<b>a</b> @\u200beveryone me@example.org \\udcff")
    assert "&lt;b&gt;a" in html and "<b>" not in html


def test_urls_that_fail_are_named_by_number_and_the_rest_are_tried(hook, monkeypatch, caplog):
    hook.status = 500
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refusing = f"json://127.0.0.1:{closed.getsockname()[1]}/{SECRET}"
        monkeypatch.setenv(alerts.VARIABLE, f"{refusing} typo://{SECRET} {hook.url}")
        alerts.send(REJECTION)
    assert len(hook.alerts) == 1
    assert all(f"not delivered to URL {number}" in caplog.text for number in (1, 2, 3))


def test_a_mistyped_url_is_noticed_before_it_is_needed(hook, monkeypatch, caplog):
    monkeypatch.setenv(alerts.VARIABLE, f"{hook.url} {hook.url.replace('json', 'http')}")
    alerts.check_urls()
    assert [message[:5] for message in caplog.messages] == ["URL 2"] and not hook.alerts
