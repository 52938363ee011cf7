"""The same stories on asyncio, on Twisted and polled, against a server in its own process."""

import asyncio
import re
import socket
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from twisted.internet.defer import CancelledError, Deferred
from twisted.internet.task import deferLater

from clients.tag import SIZE, Direction
from gameod import online
from gameod.connections import base
from gameod.online import BadLink, Chat, Disconnected, Refused
from gameod.runtime.reactor import run_reactor, steady_reactor
from tests.ports import free_ports
from tests.processes import FOREGROUND, PATIENCE, SECRET, TAG, Machine, until
from tests.runtime.nodes import turn_until

ROOT = Path(__file__).parents[2]
PROGRAMS = [
    textwrap.dedent(block)
    for block in re.findall(
        r"code-block:: python\n\n((?:    .*\n|\n)+)", (ROOT / "docs/clients.rst").read_text("utf-8")
    )
]


class OnAsyncio:
    join, spectate = staticmethod(online.join), staticmethod(online.spectate)

    def run(self, story):
        complaints = []

        async def main():
            asyncio.get_running_loop().set_exception_handler(lambda _, c: complaints.append(c))
            await asyncio.wait_for(story, PATIENCE)
            await asyncio.sleep(0)
            assert asyncio.all_tasks() == {asyncio.current_task()}

        asyncio.run(main())
        assert complaints == []

    async def give_up(self, waiting):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(waiting(), 0.05)


class OnTwisted:
    join, spectate = staticmethod(online.join), staticmethod(online.spectate)

    def run(self, story):
        ended = []
        deferLater(steady_reactor(), 0, Deferred.fromCoroutine, story).addBoth(ended.append)
        if failure := turn_until(lambda: ended)[0]:
            failure.raiseException()

    async def give_up(self, waiting):
        deferred = Deferred.fromCoroutine(waiting())
        steady_reactor().callLater(0.05, deferred.cancel)
        with pytest.raises(CancelledError):
            await deferred


class Polled:
    def join(self, *args, **options):
        return _Blocking(online.connect(*args, **options))

    def spectate(self, *args, **options):
        return _Blocking(online.watch(*args, **options))

    def run(self, story):
        with pytest.raises(StopIteration):
            story.send(None)

    async def give_up(self, waiting):
        with pytest.raises(TimeoutError, match="still connecting"):
            await waiting(0.05)


class _Blocking:
    """A polled connection, spelt as the stories spell an awaited one."""

    def __init__(self, connection):
        self._connection = connection

    def __getattr__(self, name):
        return getattr(self._connection, name)

    async def seated(self, timeout=PATIENCE):
        self._connection.seated(timeout)

    async def update(self):
        return self._connection.update(PATIENCE)

    async def news(self):
        while True:
            for item in until(self._connection.news, pause=self._connection.poll):
                yield item

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        self._connection.close()


@pytest.fixture(params=[OnAsyncio, OnTwisted, Polled])
def way(request):
    return request.param()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("online")) as machine:
        (machine.folder / "secret").write_text(SECRET)
        server = machine.server(f"--game={TAG}", "--bots=3", "--secret-file=secret", rules=())
        where = ["--port=0", "--interface=127.0.0.1", "--state-dir=relay", "--secret-file=secret"]
        relay = machine.run(
            *FOREGROUND, "gameod-relay", *where, "--delay=0", "--server", server.address
        )
        yield server.invite, relay.expect(r"invite: (gameod://\S+#[0-9a-f]{64})")[1]


@pytest.fixture
def invite(served):
    return served[0]


async def first(connection, wanted):
    async for item in connection.news():
        if wanted(item):
            return item
    raise AssertionError("the news ended")


def test_players_steer_chat_and_leave(way, invite):
    async def story():
        async with way.join(invite, name="ada") as ada:
            await ada.seated()
            assert ada.nearby.players[ada.me].name.startswith("ada")
            async with way.join(invite.replace("127.0.0.1", "localhost"), name="bob") as bob:
                while bob.me not in (picture := await bob.update()).bodies:
                    pass
                dx = 1 if picture.bodies[bob.me].x < SIZE / 2 else -1
                bob.command(Direction(dx, 0))
                assert bob.picture().bodies[bob.me].body.dx == dx
                while not (seen := (await ada.update()).bodies.get(bob.me)) or seen.body.dx != dx:
                    pass
                bob.say("héllo")
                chat = await first(ada, lambda item: isinstance(item, Chat))
                assert (chat.player, chat.text) == (bob.me, "héllo")
            with pytest.raises(Disconnected, match="has been closed"):
                await bob.update()
            while bob.me in ada.nearby.players:
                await ada.update()

    way.run(story())


def test_a_refusal_is_an_exception_with_its_reason(way, served, monkeypatch):
    monkeypatch.setattr(base, "REDIAL_SECONDS", 0.1)
    nobody = free_ports(1)[0]
    causes = {
        f"127.0.0.1:{nobody}": "connection refused",
        f"localhost:{nobody}": "connection refused",
        served[0][:-64] + "0" * 64: "not the one in the invite",
        served[1]: "relay",
    }

    async def story():
        for address, cause in causes.items():
            async with way.join(address, name="ada") as connection:
                for wait in (connection.seated, connection.update):
                    with pytest.raises(Refused, match=f"^cannot join .*{cause}"):
                        await wait()
        async with way.spectate(f"127.0.0.1:{nobody}", multicast=False) as connection:
            with pytest.raises(Refused, match="connection refused"):
                await connection.seated()

    way.run(story())


def test_a_port_that_refuses_is_tried_again_and_a_wait_can_be_given_up(way, monkeypatch):
    monkeypatch.setattr(base, "REDIAL_SECONDS", PATIENCE)

    def answer(late):
        late.listen()
        with late.accept()[0] as stream:
            stream.recv(4096)
            stream.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    async def story():
        with socket.socket() as late, ThreadPoolExecutor() as pool:
            late.bind(("127.0.0.1", 0))
            late.settimeout(PATIENCE)
            async with way.join(f"127.0.0.1:{late.getsockname()[1]}", name="ada") as connection:
                await way.give_up(connection.seated)
                pool.submit(answer, late)
                with pytest.raises(Refused, match="does not speak TLS"):
                    await connection.seated()

    way.run(story())


def test_without_udp_play_goes_over_tls_and_feels_the_latency(way, invite):
    async def story():
        link = BadLink(latency_ms=60, loss_percent=100)
        async with way.join(invite, name="ada", link=link) as ada:
            await ada.update()
            assert ada.client.figures.transport == "tls"
            assert ada.client.figures.ping_ms >= 58

    way.run(story())


def test_a_spectator_gets_pictures(way, served):
    async def story():
        async with way.spectate(served[1], multicast=False) as connection:
            await connection.seated()
            one, two = await connection.update(), await connection.update()
            assert two.tick > one.tick
            while len((await connection.update()).bodies) < 3:
                pass
            assert connection.me is None
            connection.command(None)
            connection.say("good luck", name="ada")
            with pytest.raises(ValueError, match="name"):
                connection.say("good luck", name="a" * 99)

    way.run(story())


@pytest.mark.parametrize("way", [OnAsyncio(), OnTwisted()])
def test_news_ends_with_a_close_and_raises_with_a_refusal(way, served):
    async def story():
        async with way.join(served[1], name="ada") as connection:
            with pytest.raises(Refused):
                await first(connection, bool)
        async with way.join(served[0], name="ada") as connection:
            await connection.seated()
            await way.give_up(lambda: first(connection, lambda _: False))
            connection.say("still listening")
            await first(connection, lambda item: isinstance(item, Chat))
        assert not [item async for item in connection.news() if isinstance(item, Chat)]

    way.run(story())


def test_polling_within_a_running_reactor_is_refused_and_leaves_it_running():
    async def story():
        with pytest.raises(RuntimeError, match="use join or spectate"):
            run_reactor(0)
        assert steady_reactor().running

    OnTwisted().run(story())


def test_the_manuals_programs_run(machine, invite, monkeypatch, capsys):
    looped, on_asyncio, on_twisted = PROGRAMS
    monkeypatch.syspath_prepend(ROOT / "clients")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "clients"))
    other_choice = "import txaio; txaio.use_asyncio()\n"
    reacting = machine.run(sys.executable, "-c", other_choice + on_twisted, invite)
    monkeypatch.setattr(sys, "argv", ["program.py", invite])
    exec(on_asyncio, {})
    assert capsys.readouterr().out == "grace said Hello!\n"

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    def flip():
        if pygame.mask.from_threshold(pygame.display.get_surface(), (255, 0, 0), (1, 1, 1)).count():
            pygame.event.post(pygame.event.Event(pygame.QUIT))
        assert time.monotonic() < deadline

    deadline, names = time.monotonic() + PATIENCE, {}
    monkeypatch.setattr(pygame.display, "flip", flip)
    exec(looped, names)
    pygame.display.quit()
    assert names["connection"].client.problem is None
    assert (reacting.wait(), reacting.err) == (0, "")
    assert len(re.findall(r"\d bodies at tick \d+", reacting.out)) == 3


def test_the_asyncio_bot_installs_no_reactor_and_leaves_txaio_to_the_program(machine, invite):
    program = f"""if True:
        import runpy, sys, txaio
        txaio.use_twisted()
        sys.path.append({str(ROOT / "clients")!r})
        bot = runpy.run_path({str(ROOT / "clients/chaser.py")!r})
        def show(*words, **how):
            print(*words, "twisted.internet.reactor" in sys.modules, txaio.using_twisted, **how)
        bot["main"].__globals__["print"] = show
        bot["asyncio"].run(bot["main"](sys.argv[1], "hunter"))
    """
    bot = machine.run(sys.executable, "-c", program, invite)
    bot.expect("hunter has joined False True")
    with online.connect(invite, name="ivy") as ivy:
        ivy.seated(PATIENCE)
        (hunter,) = (n for n, player in ivy.nearby.players.items() if player.name == "hunter")

        def runs():
            shown = ivy.update().bodies.get(hunter)
            return shown and (shown.body.dx or shown.body.dy)

        until(runs, lambda: bot.err)
        ivy.say("run")
        until(lambda: "ivy: run" in bot.out, lambda: bot.err, ivy.poll)
