from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.net.rate_limits import AddressBuckets, WaitingLine, WarningLimiter, source
from gameod.net.token_bucket import TokenBucket


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("192.0.2.1", "192.0.2.2", False),
        ("192.0.2.1", "::ffff:192.0.2.1", True),
        ("2001:db8::1", "2001:db8::ffff:0:0:2", True),
        ("2001:db8::1", "2001:db8:0:1::1", False),
        ("fe80::1%eth0", "fe80::2%eth0", True),
    ],
)
def test_what_counts_as_one_address(one, other, same):
    assert (source(one) == source(other)) == same


@given(st.randoms(use_true_random=True))
def test_a_lobby_keeps_its_size_and_a_crowding_address_gives_way_first(random):
    lobby, inside = WaitingLine(8), {}
    steps = random.choices([*"aaaabbcdefghijklmn", *range(0, 60, 9), None, None], k=60)
    for item, step in enumerate(steps):
        if isinstance(step, str):
            inside[item] = step
            counts, loser = Counter(inside.values()), lobby.add(item, step)
            assert (loser is not None) == (len(inside) > 8)
            if loser is not None:
                most = max(counts.values())
                assert counts[inside[loser]] == most if most > 2 else loser == min(inside)
                assert loser == min(i for i, host in inside.items() if host == inside[loser])
                del inside[loser]
        elif step is not None:
            lobby.discard(step)
            inside.pop(step, None)
        elif inside:
            del inside[lobby.take()]
        assert (len(lobby), lobby.oldest) == (len(inside), min(inside, default=None))


@pytest.mark.parametrize(("place", "host"), [(0, "n0"), (1000, "n0"), (500, "elsewhere")])
@pytest.mark.parametrize("addresses", [1, 250])
def test_who_comes_before_a_flood_or_after_or_from_elsewhere_is_served_at_once(
    place, host, addresses
):
    arrivals = [(number, f"n{number % addresses}") for number in range(1000)]
    arrivals.insert(place, ("newcomer", host if addresses == 1 else "elsewhere"))
    lobby = WaitingLine(2048)
    for arrival in arrivals:
        lobby.add(*arrival)
    assert "newcomer" in (lobby.take(), lobby.take())


def test_each_address_has_its_own_allowance_and_only_so_many_are_remembered():
    allowances = AddressBuckets(1, 2, most=3)

    def takes(host, now=0):
        return allowances.of(host, now).take(1, now)

    assert [takes("a"), takes("a"), takes("a"), takes("b")] == [True, True, False, True]
    assert [takes("a", 1), takes("a", 1)] == [True, False]
    assert all(takes(host, 1) for host in "cdea")


def test_an_address_is_forgotten_once_its_allowance_is_whole_again():
    allowances = AddressBuckets(1, 2)
    for second in range(100):
        assert allowances.of(f"192.0.2.{second}", second).take(2, second)
    assert len(allowances) == 2


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 2), st.integers(1, 3))))
def test_forgetting_gives_no_address_more_or_less(requests):
    allowances, now = AddressBuckets(1, 3), 0
    kept = {host: TokenBucket(1, 3, now) for host in "abc"}
    for host, pause, amount in requests:
        now += pause
        assert allowances.of(host, now).take(amount, now) == kept[host].take(amount, now)


def test_a_flood_of_complaints_makes_a_few_lines_which_count_the_rest():
    lines = []
    complain = WarningLimiter(lambda text, warning: lines.append(text))
    for number in range(6000):
        complain("the same", number / 100)
        complain(f"number {number}", number / 100)
    complain("later", 1000)
    assert (len(lines), lines.count("the same")) == (16, 1)
    counted = sum(int(line.split("(")[1].split()[0]) for line in lines if "(" in line)
    assert counted + len(lines) == 12001
