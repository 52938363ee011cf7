"""Eights, a card game: `python clients/eights.py [ADDRESS]`.

Match the top card's suit or rank, and be the first with no cards. An eight is wild, a two makes
the next player draw two, a queen skips them, and an ace turns the play round.
"""

from collections import Counter

from eights_cards import (
    ACE,
    EIGHT,
    FACE_DOWN,
    MAX_SEATS,
    QUEEN,
    SUITS,
    TWO,
    Card,
    Draw,
    Play,
    Rules,
    Table,
)

from gameod.game import TICK_RATE, Bot, Nearby, Simulation, Step
from gameod.space import Dice

HAND_SIZE = 6
PAUSE_TICKS = 5 * TICK_RATE
FIRST_PAUSE_TICKS = 2 * TICK_RATE
BOT_TICKS = TICK_RATE
"""A bot waits so long, so that people can follow the play."""
LOW_DECK = 6
"""The pile goes under the deck before that is empty. A client predicts a shuffle with dice of its
own, so no card may be drawn straight after one."""


class Eights(Simulation[Table, None]):
    title = "Eights"
    rules_type = Rules
    action_type = Play | Draw
    painter = "eights_view:EightsSketch"
    think_ticks = TICK_RATE // 4

    def start(self, rules: Rules, seed: int) -> Table:
        table = Table(rules, Dice(seed))
        new_deck(table)
        return table

    def view(self, table: Table, viewer: int | None) -> Table:
        table.deck = [FACE_DOWN] * len(table.deck)
        for player, hand in table.hands.items():
            if player != viewer and table.turn is not None:
                table.hands[player] = [FACE_DOWN] * len(hand)
        return table

    def scores(self, table: Table) -> dict[int, int]:
        return table.scores

    def step(self, table: Table, step: Step[None]) -> None:
        for player in step.left:
            leave(table, player, step)
        for player in step.joined:
            if table.turn is not None and len(table.hands) < MAX_SEATS:
                deal_in(table, player, step)
        for player, action in step.actions:
            if player == table.turn and isinstance(action, Play):
                play(table, player, action, step)
            elif player == table.turn:
                draw_or_pass(table, player, step)
        if table.turn is not None and step.tick >= deadline(table):
            if not table.has_drawn:
                take(table, table.turn, 1, step)
            step.tell(table.turn, "too_slow")
            begin_turn(table, table.after(table.turn), step)
        if table.turn is None and len(step.players) < 2:
            table.since = step.tick
            step.sleep()
            return
        if table.turn is None and step.joined and not table.rounds:
            table.since = step.tick
        if table.turn is None and step.tick >= deadline(table) and not step.held:
            deal(table, step)
        step.sleep(until=deadline(table))

    def think(self, bot: Bot[None], nearby: Nearby[Table, None]) -> None:
        table = nearby.world
        if table.turn != bot.player or bot.waiting or nearby.tick < table.since + BOT_TICKS:
            return
        hand = table.hands[bot.player]
        choices = [card for card in hand if table.fits(card)]
        if not choices:
            bot.act(Draw())
            return
        held = Counter(card.suit for card in hand if card.rank != EIGHT)
        is_urgent = len(table.hands[table.after(bot.player)]) <= 2

        def worth(card: Card) -> tuple[bool, bool, int, int]:
            hinders = is_urgent and bot.skill == 3 and card.rank in (TWO, QUEEN, ACE)
            return card.rank != EIGHT, hinders, held[card.suit], card.points

        card = bot.random.choice(choices) if bot.skill == 1 else max(choices, key=worth)
        bot.act(Play(card, suit=max(SUITS, key=lambda suit: held[suit])))


def deadline(table: Table) -> int:
    if table.turn is not None:
        return table.since + table.rules.turn_seconds * TICK_RATE
    return table.since + (PAUSE_TICKS if table.rounds else FIRST_PAUSE_TICKS)


def new_deck(table: Table) -> None:
    table.deck = [Card(rank, suit) for suit in SUITS for rank in range(1, 14)]
    table.dice.shuffle(table.deck)


def deal(table: Table, step: Step[None]) -> None:
    if max(table.scores.values(), default=0) >= table.rules.goal:
        table.scores = {}
    table.rules = step.begin_round(table.rules)
    people_first = sorted(step.players, key=lambda player: (step.players[player].skill > 0, player))
    seats = sorted(people_first[:MAX_SEATS])
    table.hands = {player: [table.deck.pop() for _ in range(HAND_SIZE)] for player in seats}
    table.pile = [table.deck.pop()]
    table.suit = table.pile[-1].suit
    table.direction = 1
    table.winner = None
    begin_turn(table, seats[table.rounds % len(seats)], step)
    table.rounds += 1
    step.cue("deal")


def deal_in(table: Table, player: int, step: Step[None]) -> None:
    """Someone who comes during a round plays at once, if the deck has a hand for them."""
    if len(table.deck) >= HAND_SIZE and player not in table.hands:
        table.hands[player] = []
        take(table, player, HAND_SIZE, step)


def begin_turn(table: Table, player: int, step: Step[None]) -> None:
    table.turn = player
    table.since = step.tick
    table.has_drawn = False
    step.cue("turn", [player])


def take(table: Table, player: int, count: int, step: Step[None]) -> None:
    for _ in range(min(count, len(table.deck))):
        table.hands[player].append(table.deck.pop())
    step.cue("draw", [player])
    if len(table.deck) <= LOW_DECK:
        played, table.pile = table.pile[:-1], table.pile[-1:]
        table.dice.shuffle(played)
        table.deck = played + table.deck


def draw_or_pass(table: Table, player: int, step: Step[None]) -> None:
    if not table.has_drawn:
        take(table, player, 1, step)
        table.has_drawn = True
        table.since = step.tick
    else:
        begin_turn(table, table.after(player), step)


def play(table: Table, player: int, action: Play, step: Step[None]) -> None:
    card, hand = action.card, table.hands[player]
    if card not in hand or not table.fits(card) or action.suit not in SUITS:
        return
    hand.remove(card)
    table.pile.append(card)
    table.suit = action.suit if card.rank == EIGHT else card.suit
    step.cue("play", [player])
    if len(hand) == 1:
        step.outcome("last_card", [player], weight=40, name=step.players[player].name)
    if card.rank == ACE:
        table.direction = -table.direction
    following = table.after(player)
    if card.rank == TWO:
        take(table, following, 2, step)
    if not hand:
        win(table, player, step)
    elif card.rank in (TWO, QUEEN):
        begin_turn(table, table.after(following), step)
    else:
        begin_turn(table, following, step)


def win(table: Table, player: int, step: Step[None]) -> None:
    points = sum(card.points for hand in table.hands.values() for card in hand)
    table.scores[player] = table.scores.get(player, 0) + points
    table.winner = player
    name = step.players[player].name
    step.outcome("round_won", [player], weight=80, name=name, points=points)
    if table.scores[player] >= table.rules.goal:
        step.outcome("match_end", [player], weight=100, name=name)
    end_round(table, step)


def end_round(table: Table, step: Step[None]) -> None:
    """The next deck is shuffled now, so that by the deal every view has it face down."""
    table.turn = None
    table.since = step.tick
    new_deck(table)


def leave(table: Table, player: int, step: Step[None]) -> None:
    if player not in table.hands:
        return
    if table.turn == player:
        begin_turn(table, table.after(player), step)
    hand = table.hands.pop(player)
    if table.turn is not None:
        table.deck = hand + table.deck
        if len(table.hands) < 2:
            end_round(table, step)


if __name__ == "__main__":
    from gameod.launch import launch

    launch(__file__)
