import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.net.address import Address
from gameod.net.text import checked_chat, checked_name, printable

PRINT = "ab" * 32
PERSIAN = "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645"
SINHALA = "\u0dc1\u0dca\u200d\u0dbb\u0dd3"
ASTRONAUT, HEART = "\U0001f469\u200d\U0001f680", "\u2764\ufe0f"
SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.mark.parametrize(
    "text",
    ["Żółć", "赛车手", "<b>", "%s {0}", "a b", PERSIAN, SINHALA, ASTRONAUT, HEART, SCOTLAND],
)
def test_real_names_and_markup_pass_as_they_are(text):
    assert checked_name(text) == checked_chat(text) == printable(text) == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\0b", r"U\+0000"),
        ("a\u200bb", r"U\+200B"),
        ("\ud800", r"U\+D800"),
        ("a\nb", r"U\+000A"),
        ("\x1b[2J", r"U\+001B"),
        ("\u202eada", r"U\+202E"),
        ("\u2067ada", r"U\+2067"),
        ("ada\U000e0067", r"U\+E0067"),
        ("\u200d \u200c", "empty"),
        ("  ", "empty"),
        ("\u0301", "empty"),
        ("x" * 10**6, "at most"),
    ],
    ids=lambda value: ascii(value[:9]),
)
@pytest.mark.parametrize("check", [checked_name, checked_chat])
def test_what_cannot_be_shown_is_refused_with_its_cause(check, text, cause):
    with pytest.raises(ValueError, match=cause):
        check(text)


def test_spaces_and_accents_come_out_in_one_form():
    assert checked_name("  Z\u0307o\u0301\u00a0 x ") == "Żó x"


@given(st.text(st.characters(exclude_categories=())))
def test_printable_text_is_one_line_that_can_be_encoded(text):
    assert len(printable(text).encode().decode().splitlines()) <= 1


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("localhost:9000", Address("localhost", 9000)),
        (" Example.org\r\n", Address("example.org")),
        ("[::1]:9000", Address("::1", 9000)),
        (f"<gameod://h:1/final#{PRINT.upper()}>", Address("h", 1, "final", PRINT)),
        ("gameod://h:1/#" + ":".join(["AB"] * 32), Address("h", 1, "main", PRINT)),
    ],
)
def test_addresses_are_read_as_people_paste_them(typed, address):
    assert Address.parse(typed) == address == Address.parse(address.invite)


@pytest.mark.parametrize(
    "typed", ["", "h:0", "h:99999", "h:x", "::1", "a b:1", "http://h:1", "a..b:1", "h:1#abc"]
)
def test_a_bad_address_says_what_to_write(typed):
    with pytest.raises(ValueError, match=r"host:port|cut short"):
        Address.parse(typed)


def test_only_an_address_without_a_port_takes_the_default():
    assert [Address.parse(typed, 7470).port for typed in ("[::1]", "[::1]:7460")] == [7470, 7460]
