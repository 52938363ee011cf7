"""Invites as chat programs leave them."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.net.address import MAX_PASTED, Address

PRINT = "0123456789abcdef" * 4
ADDRESS = Address("192.168.1.9", 7461, "final", PRINT)
INVITE = ADDRESS.invite
AROUND = [
    "“{}”",
    "\u2018{}\u2019",
    "«{}»",
    "`{}`",
    "```\n{}\n```",
    "**{}**",
    "_{}_",
    "||{}||",
    "({})",
    "[join]({})",
    "[{0}]({0})",
    "<{0}|{0}>",
    "Come and play at 10:30: {}. Bring snacks!",
    "{} be a decade early",
    "[21:04] ada: {}🏁",
    "来玩吧{}。",
    "see https://example.org/rules#a1 and then {}",
    "\u200e{}\u200b\r\n",
]


@pytest.mark.parametrize("around", AROUND)
@pytest.mark.parametrize(
    "invite",
    [
        INVITE,
        INVITE.replace("#", "%23"),
        INVITE.replace("#", "\\#"),
        INVITE.replace("#", " #"),
        INVITE.capitalize(),
        f"{INVITE[:60]}\n{INVITE[60:]}",
        f"{INVITE[:60]}\u200b{INVITE[60:]}",
        quote(INVITE, safe=""),
        f"http://192.168.1.9:7461/final?name=ada#{PRINT}",
    ],
)
def test_an_invite_is_found_whole(invite, around):
    if "%3A" in invite and not around.format("$").partition("$")[2][:1].isspace():
        around = "{}"
    assert Address.parse(around.format(invite)) == ADDRESS


@pytest.mark.parametrize("around", [each for each in AROUND if each[0] not in "_来"])
@pytest.mark.parametrize("typed", ["example.org:7461", "gameod://example.org:7461/main"])
def test_an_address_without_a_fingerprint_is_found_too(typed, around):
    assert Address.parse(around.format(typed)) == Address("example.org", 7461)


@pytest.mark.parametrize("around", ["{}", "“{}”", "join {} now", "{}…"])
@pytest.mark.parametrize("invite", [INVITE[:-1], INVITE[:-50], INVITE + "0", INVITE + "x"])
@pytest.mark.parametrize("mark", ["#", "%23"])
def test_a_damaged_fingerprint_is_never_dropped(invite, mark, around):
    with pytest.raises(ValueError, match="cut short or altered"):
        Address.parse(around.format(invite.replace("#", mark)))


def test_two_different_invites_are_refused():
    with pytest.raises(ValueError, match="several addresses"):
        Address.parse(f"{INVITE} or {INVITE.replace('final', 'main')}")


def test_a_long_paste_is_refused():
    with pytest.raises(ValueError, match="at most"):
        Address.parse(" " * MAX_PASTED + INVITE)


@given(st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="/"), min_size=1))
def test_any_room_comes_back_from_its_invite(room):
    address = Address("h", 1, room[:20], PRINT)
    assert Address.parse(f"play: “{address.invite}”") == address


@given(st.lists(st.sampled_from([*"gameod://", "gameod://", "#", "%23", "[", "]", " ", PRINT])))
def test_any_text_gives_an_address_or_a_value_error(pieces):
    try:
        address = Address.parse("".join(pieces))
    except ValueError:
        return
    assert address.host and 0 < address.port < 65536
