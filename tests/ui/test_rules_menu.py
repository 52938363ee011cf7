import pytest

from gameod.ui.app.app import App
from tests.processes import until
from tests.ui.seats import give, tap, typed
from tests.ui.test_menus import choose


@pytest.mark.slow
def test_a_host_changes_the_rules_and_is_told_of_a_bad_one():
    with App() as app:
        for label in "Play alone", "Rules":
            choose(app, label)
        give(app, *tap("DOWN"), typed("000"), *tap("RETURN"))
        assert app.menu.problem == "The rule round_seconds must be from 1 to 3600, not 90000"
        give(app, *tap("BACKSPACE", "BACKSPACE", "RETURN"))
        assert app.menu.focused.value == "1 changed"
        choose(app, "Start")
        until(lambda: app.run(0.05) or app.match)
        assert app.match.client.nearby.world.rules.round_seconds == 900
