import pytest

from tests.processes import Machine
from tests.web.browsers import Tab, chromium, gathered_runtime


@pytest.fixture(scope="session")
def runtime():
    return gathered_runtime()


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as machine:
        yield machine


@pytest.fixture(scope="module")
def browser(runtime):
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a link in a new profile, with the options of Playwright's `new_context`."""
    contexts = []

    def visit(link, **options):
        contexts.append(browser.new_context(**options))
        tab = Tab(contexts[-1].new_page())
        tab.page.goto(link)
        return tab

    yield visit
    for context in contexts:
        context.close()
