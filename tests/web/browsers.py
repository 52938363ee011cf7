"""Real browsers, which can reach only this machine, and daemons that serve them."""

import contextlib
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from gameod.errors import ServiceError
from gameod.web.gather import gather
from tests.processes import FOREGROUND, PATIENCE, SECRET, TAG, until

LAN_HOST = "lan.test"
"""Leads to 127.0.0.1, but is not a secure context: a browser treats it as it does a LAN address."""
CHROMIUM_ARGUMENTS = [
    f"--host-resolver-rules=MAP {LAN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--enable-unsafe-swiftshader",
]
BROWSER_PATIENCE = 3 * PATIENCE
"""Seconds. Pyodide takes long to start on a busy machine."""
NO_REGISTRY = r"from versions: none|npm (error|ERR!) network|ECONNREFUSED"
"""What pip and npm say without one. Any other failure to gather the runtime fails the test."""


def gathered_runtime():
    try:
        return gather()
    except ServiceError as error:
        if re.search(NO_REGISTRY, str(error)):
            pytest.skip(f"the browser's runtime needs a package registry: {error}")
        raise


def chromium_path():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    return path or pytest.skip("needs Chromium on the PATH")


@contextlib.contextmanager
def chromium(*arguments, **options):
    path = chromium_path()
    with sync_playwright() as playwright:
        arguments = [*CHROMIUM_ARGUMENTS, *arguments]
        with playwright.chromium.launch(executable_path=path, args=arguments, **options) as browser:
            yield browser


class Tab:
    """A Playwright `page`, with what its console has said."""

    def __init__(self, page):
        self.page, self.console = page, []
        page.set_default_timeout(1000 * BROWSER_PATIENCE)
        page.on("console", lambda message: self.console.append(message.text))
        page.on("pageerror", lambda error: self.console.append(f"uncaught: {error}"))

    @property
    def status(self):
        return self.page.get_attribute("body", "data-status")

    def wait_for_line(self, start):
        """The newest of the console that begins so. The console is then emptied."""

        def lines():
            return [line for line in self.console if line.startswith(start)]

        found = until(lines, lambda: str(self.console), lambda _: self.page.wait_for_timeout(50))
        self.console.clear()
        return found[-1]

    def wait_for(self, status):
        """Fails at once if the session has ended otherwise."""
        self.page.wait_for_selector(
            f"body[data-status={status}], body[data-status=closed]", state="attached"
        )
        assert self.status == status, "\n".join([self.page.inner_text("body"), *self.console])
        return self


def link_of(daemon, name=""):
    """The link that it has logged. With a name, it joins at once."""
    link = daemon.expect(r"link: (https?://\S+#[0-9a-f]{64})")[1]
    return link.replace("#", f"?name={name}#") if name else link


def web_server(machine, *options, game=TAG, rules=()):
    return machine.server("--web", "--game", game, *options, rules=rules)


def web_mirrors(machine, *options, game=TAG, rules=(), count=3):
    mirrors = machine.mirrors("--web", "--game", game, *options, rules=rules, count=count)
    for mirror in mirrors:
        mirror.expect_members(count)
    return mirrors


def web_relay(machine, mirror, *options, game=TAG):
    """A master relay without delay. The mirror must be one of `web_mirrors`."""
    (machine.folder / "secret-relay").write_text(SECRET)
    relay = machine.run(
        *(*FOREGROUND, "gameod-relay", "--web", "--port", 0, "--interface", "127.0.0.1"),
        *("--state-dir", "relay", "--server", mirror.address, "--secret-file", "secret-relay"),
        *("--delay", 0, "--game", game, *options),
    )
    relay.expect("broadcasting")
    return relay
