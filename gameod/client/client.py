"""A player's end of a match."""

import contextlib
import hashlib
import math
from collections import deque
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from random import Random
from typing import Any

from attrs import evolve

from gameod.catalog import installed_game
from gameod.client.action_sender import ActionSender, Unsettled
from gameod.client.content_download import ContentDownload
from gameod.client.cues import Cues
from gameod.client.failover import HomeFailover
from gameod.client.held_input import MAX_AHEAD, HeldInput
from gameod.client.mirror_session import MAX_NEWS, MirrorSession
from gameod.client.net_stats import NetStats
from gameod.client.picture import Chat, Figures, Picture, Status
from gameod.client.prediction import Predictor
from gameod.client.replica import Replica
from gameod.client.requests import Requests
from gameod.client.rollback import StepCost
from gameod.client.simulated import SimulatedView
from gameod.client.smoothing import Smoother
from gameod.content.delivery.library import Library
from gameod.game import TICK_RATE, AnyGame, Game, Held, Nearby, Outcome, Simulation, Track
from gameod.net.address import Address
from gameod.net.endpoint import EndpointNode
from gameod.net.handshake import MAX_FRAME
from gameod.net.link.link import SEND_INTERVAL, Link
from gameod.net.message import encode
from gameod.net.player_key import PlayerKey, Prover
from gameod.net.text import chat_bucket, checked_chat, checked_name
from gameod.net.timing import GameClock
from gameod.protocol.handshake import new_endpoint
from gameod.protocol.inputs.actions import think
from gameod.protocol.inputs.local_world import is_foreseeable
from gameod.protocol.mirror_player import (
    MAX_ACCOUNT_TOKEN,
    MAX_ASKED_RULES,
    MAX_CHOICES,
    PlayerHello,
    Speak,
    Update,
)
from gameod.rules import MAX_RULE_BYTES, as_settings

MAX_JITTER_LEAD = 0.15
"""Seconds. Every command is delayed by the lead, so it does not follow larger jitter."""
RESEND_LEAD_PER_LOSS = 5
"""At a fifth of datagrams lost, the lead has room for a whole resend."""
HELLO_SLACK = 256
"""Bytes for what each connection adds to the hello, such as the proof of the key."""
SHORTEST_SLEEP, TIMER_SLACK = 0.005, 0.002
"""Seconds. A timer may fire a little early, which must not put a send off."""


def _lead(link: Link) -> float:
    """How far the client's clock runs ahead of its home's: transit, gathering and jitter."""
    timing = link.timing
    jitter = min(timing.rtt - timing.least_rtt + 2 * timing.variation, MAX_JITTER_LEAD)
    resend = SEND_INTERVAL * min(link.congestion.loss * RESEND_LEAD_PER_LOSS, 1)
    return timing.least_rtt / 2 + SEND_INTERVAL + jitter + resend + 1 / TICK_RATE


class Client(EndpointNode):
    """A player, as a `Node`: it takes commands, and gives a picture of the match and its news.

    With `skill` from 1 to 3 the game's bot plays. `known` maps `host:port` to a fingerprint.
    Content is streamed into `content`, if that is given, and shared at up to `upload` bytes a
    second. Its methods take the time from the driver's last call. `work_clock` gives the seconds
    that it has worked, by which it limits how far a `Simulation` is predicted. With the `token`
    of an earlier client, it has that one's seat in a reloaded game. `key` is the 32 secret bytes
    that make it the same player on each visit; without them it is a stranger.
    """

    def __init__(
        self,
        address: Address,
        now: float,
        *,
        name: str,
        random: Random,
        colour: int = 0,
        password: str = "",
        room_password: str = "",
        rules: Mapping[str, Any] | Iterable[str] = (),
        choices: Mapping[str, Any] | Iterable[str] = (),
        account_token: str = "",
        ready: bool = False,
        skill: int = 0,
        roam: bool = True,
        games: Callable[[str], AnyGame] = installed_game,
        known: MutableMapping[str, str] | None = None,
        content: Library | None = None,
        upload: float = 0,
        key: bytes | Prover | None = None,
        token: bytes | None = None,
        work_clock: Callable[[], float] = lambda: 0.0,
    ) -> None:
        if not (0 <= colour <= 255 and 0 <= skill <= 3):
            raise ValueError("a colour is from 0 to 255, and a skill from 0 to 3")
        if max(len(password), len(room_password)) > 1024 or len(address.room) > 255:
            raise ValueError("a password may have 1,024 characters, and a room's name 255")
        asked = as_settings(rules)
        if len(asked) > MAX_ASKED_RULES or any(len(one.encode()) > MAX_RULE_BYTES for one in asked):
            raise ValueError(f"ask for at most {MAX_ASKED_RULES} rules of {MAX_RULE_BYTES} bytes")
        chosen = as_settings(choices)
        if len(chosen) > MAX_CHOICES or any(len(one.encode()) > MAX_RULE_BYTES for one in chosen):
            raise ValueError(f"make at most {MAX_CHOICES} choices of {MAX_RULE_BYTES} bytes")
        if len(account_token.encode()) > MAX_ACCOUNT_TOKEN:
            raise ValueError(f"an account's token may have {MAX_ACCOUNT_TOKEN:,} bytes")
        super().__init__(new_endpoint(self._run, None, random, now))
        self.content = content
        self.updates = 0
        """How many have come from a home."""
        download = ContentDownload(self._endpoint, content, upload, random) if content else None
        self._download = download
        hello = PlayerHello(
            room=address.room,
            name=checked_name(name),
            colour=colour,
            password=password,
            token=token or random.randbytes(16),
            visit=0,
            ready=ready,
            eager=bool(download and download.eager),
            shares=bool(download and download.shares),
            room_password=room_password,
            rules=asked,
            choices=chosen,
            account_token=account_token,
        )
        if len(encode(hello)) > MAX_FRAME - HELLO_SLACK:
            raise ValueError("the rules, choices, passwords and token are too long together")
        key = key or hashlib.sha256(hello.token).digest()
        self._failover = HomeFailover(
            self._endpoint,
            address,
            hello,
            key=PlayerKey(key) if isinstance(key, bytes) else key,
            known={} if known is None else known,
            games=games,
            roam=roam,
            download=download,
            on_update=self._updated,
        )
        self._skill, self._random = skill, Random(random.getrandbits(64))
        self._status = Status.CONNECTING
        self._me: int | None = None
        self._session: MirrorSession | None = None
        """The home whose state is shown. It lags the failover's until that knows the time."""
        self._replica: Replica | None = None
        self._predictor: Predictor | HeldInput | None = None
        self._early_inputs: deque[Any] = deque(maxlen=MAX_AHEAD)
        """Commands that came before the game was known. Only a `Simulation` has a use for them."""
        self._view: SimulatedView | None = None
        self._step_cost, self._cues = StepCost(work_clock), Cues()
        self._actions: ActionSender | None = None
        self._clock, self._send_at = GameClock(now), now
        self._net_stats, self._chat_bucket = NetStats(), chat_bucket(now)
        self._smoothers: dict[tuple[int, int], Smoother] = {}
        self._news: deque[Outcome | Chat] = deque(maxlen=MAX_NEWS)
        self._news_until = "", 0
        self._requests = Requests()
        self._ready_at = now

    @property
    def status(self) -> Status:
        return self._status

    @property
    def problem(self) -> str | None:
        """Why the client is closed, in one line, unless by `leave`."""
        return self._failover.problem

    def add_shortcut(self, mirror: str, address: Address) -> None:
        """When its home is lost, reach this mirror here, and not where the others say it is."""
        self._failover.shortcuts[mirror] = address

    @property
    def me(self) -> int | None:
        return self._me

    @property
    def game(self) -> AnyGame | None:
        return self._session.game if self._session else None

    @property
    def nearby(self) -> Nearby[Any, Any] | None:
        """The match, once known. A change of home replaces this object."""
        return self._replica.nearby if self._replica else None

    @property
    def held(self) -> bool:
        """Whether a referee has asked that no new round begin."""
        return bool(self._replica and self._replica.held)

    @property
    def profile(self) -> Any:
        """The player's own, as it is settled. None until they have a seat. Read only."""
        return self._replica.nearby.profiles.get(self._me or 0) if self._replica else None

    @property
    def own_tick(self) -> int:
        """The tick that a command given now is meant for."""
        return math.floor(self._time)

    @property
    def figures(self) -> Figures:
        home, stats, now = self._failover.home, self._net_stats, self._endpoint.now
        longest_rest = self._predictor.longest_rest if self._predictor else 0
        return Figures(
            mirror=home.mirror if home else "",
            transport="tls" if home and home.link.tunnelled else "udp",
            ping_ms=1000 * home.link.timing.rtt if home else 0,
            sur=stats.recent_rate(now),
            mean_sur=stats.mean_rate(now),
            age_ms=1000 * stats.age(now),
            longest_gap_ms=1000 * max(stats.longest_gap, stats.waiting(now)),
            longest_rest_ms=1000 * max(longest_rest / TICK_RATE, stats.longest_outage),
            failovers=self._failover.failovers,
            bytes_received=self._failover.bytes_received,
            rollback_ticks=self._view.rollback.depth if self._view else 0,
            rollbacks=self._view.rollback.count if self._view else 0,
        )

    def command(self, command: Any) -> None:
        """Steer. The next picture shows the effect. Ignored with no body, or long with no home.

        In a `Simulation` it sets the held input, at any time.
        """
        if self._predictor is None:
            self._early_inputs.append(command)
        elif isinstance(self._predictor, HeldInput):
            self._predictor.command(command, self.own_tick)
        elif self._replica and self._me and self._status is Status.PLAYING:
            self._predictor.command(command, self.own_tick)
            self._predictor.predict(self._replica, self._me)
        elif self._status is Status.MOVING:
            self._predictor.command_later(command, self.own_tick)

    def act(self, action: Any) -> None:
        """Do something once. It reaches the game's `step` in order, for as long as the seat lasts.

        Raises TypeError unless it is of the game's `action_type`, ValueError if it is too large
        or too many are on their way, and RuntimeError before the match is known.
        """
        if self._actions is None:
            raise RuntimeError("the match is not known yet: wait until seated")
        if self._session and self._status is not Status.CLOSED:
            self._actions.follow(self._session)
            self._actions.act(action, self.own_tick)

    def unsettled_actions(self, tick: int | None = None) -> list[Unsettled]:
        """(tick, action) for those that the settled world lacks: the newest, or that of `tick`."""
        if not (self._actions and self._session):
            return []
        self._actions.follow(self._session)
        return self._actions.unsettled(self._session.settled if tick is None else tick)

    @property
    def has_teams(self) -> bool:
        """Whether the game has a team chat."""
        return self.game is not None and type(self.game).team is not Game.team

    @property
    def on_a_team(self) -> bool:
        """Whether the team chat would reach a team just now."""
        if not (self.game and self.nearby and self.me is not None):
            return False
        try:
            return self.game.team(self.nearby.world, self.me) is not None
        except LookupError:  # the world does not know of the player yet
            return False

    def say(self, text: str, *, team: bool = False) -> None:
        """Raises ValueError, with a line for the user, if the text or the rate is refused."""
        if team and self.game and not self.has_teams:
            raise ValueError("this game has no teams")
        text = checked_chat(text)
        if not self._chat_bucket.take(1, self._endpoint.now):
            raise ValueError("too many messages: wait a moment")
        self._requests.say(Speak(text, team))

    def set_ready(self, ready: bool) -> None:
        self._requests.set_ready(ready)

    def news(self) -> list[Outcome | Chat]:
        """Outcomes and chat since the last call; at most the newest 1,024."""
        news = list(self._news)
        self._news.clear()
        return news

    def cues(self) -> list[Outcome]:
        """Those since the last call. Call it after `picture`, which predicts a `Simulation`'s."""
        return self._cues.take(self._view.time if self._view else self._news_until[1])

    def picture(self) -> Picture:
        """The match at this instant, smoothed. Call it once for each frame."""
        time, replica, own = self._time, self._replica, self._predictor
        world = self._session.simulation if self._session else None
        if replica and world and self._view and isinstance(own, HeldInput):
            return self._view.picture(world, self._me, own, self.unsettled_actions(), time)
        smoothers, bodies = {}, {}
        if replica and self._session:
            for player, track in replica.nearby.tracks.items():
                life = player, replica.placed[player].born
                smoothers[life] = self._smoothers.get(life) or Smoother(
                    self._session.game, track, time, timed=player != self._me
                )
                bodies[player] = smoothers[life].show(track, time, replica.settled.get(player, ()))
        self._smoothers = smoothers
        if not replica:
            return Picture(time, bodies)
        return Picture(
            time, bodies, replica.nearby.world, replica.nearby.scenery, profile=self.profile
        )

    def leave(self) -> None:
        if self._status is Status.PLAYING and (home := self._failover.home):
            self._send_actions(home)
            home.link.flush(self._endpoint.now)
        self._failover.close()
        self._status = Status.CLOSED

    @property
    def _time(self) -> float:
        return self._clock.time(self._endpoint.now) * TICK_RATE

    def _updated(self, session: MirrorSession, update: Update, now: float) -> None:
        time = session.time.theirs(now)
        if session is self._failover.home and time is not None:
            age = None if update.age is None else time - update.tick / TICK_RATE + update.age / 1000
            self._net_stats.update(age, now)
            self.updates += 1

    def _run(self, now: float) -> float:
        if self._status is Status.CLOSED:
            return now + 1
        failover = self._failover
        has_body = self._replica is not None and self._me in self._replica.confirmed
        failover.tick(idle=not has_body, now=now)
        if failover.problem:
            self.leave()
        elif home := failover.home:
            self._adopt(home, now)
            self._send(home, now)
            if self._download:
                self._download.tick(home, now)
        if failover.home and (failover.moving or self._status is not Status.PLAYING):
            return min(self._send_at, now + 1 / TICK_RATE)
        if self._view and self._time < self._view.time + TICK_RATE and not self._skill:
            next_tick = now + (1 - self._time % 1) / TICK_RATE  # so that `own_tick` is never stale
            return max(min(self._send_at, next_tick), now + TIMER_SLACK)
        return max(self._send_at, now + SHORTEST_SLEEP)

    def _adopt(self, home: MirrorSession, now: float) -> None:
        """Take the home's state, its time and its news as the client's own."""
        time, was = home.time.theirs(now), self._status
        if home.replica and time is not None:
            self._clock.set_speed(home.time.their_speed, now)
            time += _lead(home.link) * self._clock.speed
            if not self._replica or self._replica.match != home.replica.match:
                self._clock.set(time, now)
                self._me, self._view, self._cues = None, None, Cues()
            self._clock.follow(time, now)
            self._predictor = self._predictor or self._new_predictor(home)
            if home.simulation and not self._view and isinstance(home.game, Simulation):
                self._view = SimulatedView(home.game, home.codecs, self._step_cost, self._cues)
            if home.simulation and (request := home.simulation.request(self._step_cost)):
                home.send(request, now)
            self._actions = self._actions or ActionSender(home.game)
            if home is not self._session:
                self._predictor.resend()
            self._session, self._replica = home, home.replica
            self._me = home.player or self._me
            self._replica.nearby._move_on(self.own_tick)
            self._take_news(home, home.replica.match)
        if self._failover.lost:
            self._status = Status.MOVING
        elif not home.advice.working:
            self._status = Status.WAITING
        elif home is self._session and home.player is not None:
            self._status = Status.PLAYING
        else:
            self._status = Status.CONNECTING if self._me is None else Status.MOVING
        if was is Status.PLAYING and self._status is not was:
            self._net_stats.stop_playing(now)
            self._stand_still()
        elif self._status is Status.PLAYING and self._status is not was:
            self._net_stats.begin_playing(now)

    def _new_predictor(self, home: MirrorSession) -> Predictor | HeldInput:
        if not isinstance(home.game, Simulation):
            return Predictor(home.game, home.codecs)
        held = HeldInput(home.game, home.codecs)
        for command in self._early_inputs:
            with contextlib.suppress(TypeError, ValueError):  # its caller is long gone
                held.command(command, self.own_tick)
        return held

    def _take_news(self, home: MirrorSession, match: str) -> None:
        """Two mirrors may both have told of a tick while the seat passed between them."""
        heard = self._news_until[1] if self._news_until[0] == match else 0
        while home.news:
            tick, item = home.news.popleft()
            if tick > heard:
                self._news.append(item)
                if isinstance(item, Chat) and item.player == self._me:
                    self._requests.heard(item)
        self._cues.settled([cue for cue in home.cues if cue.tick > heard], home.settled)
        home.cues.clear()
        self._news_until = match, max(heard, home.settled)
        self._failover.note_heard(*self._news_until)

    def _stand_still(self) -> None:
        """Show the player's body waiting, as it will be if its home is cut."""
        tracks = self._replica.nearby.tracks if self._replica else {}
        if self._session and self._me in tracks:
            track, tick = tracks[self._me], self.own_tick
            states = [*(state for state in track.states if state[0] < tick), (tick, track.at(tick))]
            tracks[self._me] = Track(self._session.game.advance, track.epoch, states, resting=True)

    def _send(self, home: MirrorSession, now: float) -> None:
        predictor, replica, me = self._predictor, self._replica, self._me
        due = now >= self._send_at - TIMER_SLACK
        if due:
            self._send_at = max(self._send_at + SEND_INTERVAL, now + SEND_INTERVAL / 2)
        if predictor and replica and me and self._status is Status.PLAYING:
            urgent = predictor.follow(replica, me, self.own_tick, replay=not self._skill)
            due = due or urgent
            predictor.predict(replica, me)
            if due and self._skill:
                self._think(home.game, replica, me, now)
            if due and (commands := predictor.take(replica.update.applied)):
                home.send(commands, now)
            if due:
                self._send_actions(home)
            if due or self._requests.has_new_chat:
                for request in self._requests.take(replica, me):
                    home.send(request, now)
            self._follow_sleep(home, now)
        if due and not (home.farewell or home.link.sleep.asleep) and home.link.ready(now):
            home.link.send(now)

    def _follow_sleep(self, home: MirrorSession, now: float) -> None:
        """A player with nothing to say takes up the home's offer. No news then means no change."""
        if home.link.sleep.other_idle:
            home.link.offer_sleep()
        if not home.link.sleep.drowsy:
            return
        self._net_stats.excuse(now)
        if self._view and home.simulation:
            self._view.slept_until = self.own_tick
            home.simulation.sleep_until(self.own_tick)

    def _send_actions(self, home: MirrorSession) -> None:
        if self._actions and (actions := self._actions.take(home)):
            home.send(actions, self._endpoint.now)

    def _foreseen(self, nearby: Nearby[Any, Any], me: int) -> Nearby[Any, Any]:
        """The match as the player would see it, with the input that the bot gave last."""
        picture, tracks = self.picture(), dict(nearby.tracks)
        assert picture.scenery is not None
        if me in tracks and isinstance(self._predictor, HeldInput):
            tracks[me] = evolve(tracks[me], states=[(0, Held(0, self._predictor.wanted))])
        foreseen = Nearby(nearby.tick, picture.world, picture.scenery, nearby.players, tracks)
        foreseen.profiles = {} if picture.profile is None else {me: picture.profile}
        return foreseen

    def _think(self, game: AnyGame, replica: Replica, me: int, now: float) -> None:
        nearby = replica.nearby
        if self._view and is_foreseeable(game):
            nearby = self._foreseen(nearby, me)
        waiting = len(self.unsettled_actions()) if game.action_type else 0
        bot, command = think(game, nearby, me, self._skill, self._random, waiting)
        if command is not None and isinstance(self._predictor, HeldInput):
            self._predictor.command(command, self.own_tick + 1)  # this tick has been predicted
        elif command is not None:
            self.command(command)
        if bot.actions and self._actions and not self._actions.crowded:
            for action in bot.actions:
                self.act(action)
        if me in nearby.players and not nearby.players[me].ready and now > self._ready_at:
            self._ready_at = now + 1
            self.set_ready(True)
