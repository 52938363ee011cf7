"""A spectator's keys, and the hints that name them."""

import enum

from gameod.ui.toolkit.controls import Action


class Mode(enum.Enum):
    """Each value is the action that chooses it."""

    DIRECTED = "watch_directed"
    FOLLOW = "watch_follow"
    FLY = "watch_fly"
    OVERVIEW = "watch_overview"


ACTIONS = (
    Action("watch_directed", "The director's picture", ("1",)),
    Action("watch_follow", "Follow a player", ("2",)),
    Action("watch_fly", "Fly", ("3",)),
    Action("watch_overview", "Overview", ("4",)),
    Action("watch_camera", "Next camera", ("C", "pad:x")),
    Action("watch_previous", "Previous player", ("UP", "pad:up")),
    Action("watch_next", "Next player", ("DOWN", "pad:down")),
    Action("watch_pause", "Pause", ("SPACE", "pad:a")),
    Action("watch_back", "Back 5 s", ("LEFT", "pad:left")),
    Action("watch_on", "On 5 s", ("RIGHT", "pad:right")),
    Action("watch_earlier", "Previous mark", ("P", "PAGEUP")),
    Action("watch_later", "Next mark", ("N", "PAGEDOWN")),
    Action("watch_slower", "Slower", ("MINUS", "KP_MINUS", "pad:lb")),
    Action("watch_faster", "Faster", ("EQUALS", "KP_PLUS", "pad:rb")),
    Action("watch_start", "To the start", ("HOME",)),
    Action("watch_live", "Back to live", ("END", "L", "pad:b")),
    Action("watch_statistics", "Statistics", ("I", "pad:ls")),
    Action("fly_ahead", "Fly ahead", ("W", "pad:stick_up")),
    Action("fly_left", "Fly left", ("A", "pad:stick_left")),
    Action("fly_back", "Fly back", ("S", "pad:stick_down")),
    Action("fly_right", "Fly right", ("D", "pad:stick_right")),
    Action("fly_turn_left", "Turn left", ("Q", "pad:look_left")),
    Action("fly_turn_right", "Turn right", ("E", "pad:look_right")),
    Action("fly_up", "Fly up", ("R", "pad:rt")),
    Action("fly_down", "Fly down", ("F", "pad:lt")),
)


def hints(mode: Mode, live: bool, on_pad: bool) -> list[dict[str, list[str]]]:
    """Two lines: for the cameras, and for time."""
    cameras = {"director": ["watch_directed"], "follow": ["watch_follow"]}
    cameras |= {"fly": ["watch_fly"], "overview": ["watch_overview"]}
    if on_pad or mode is Mode.FLY:
        cameras = {"camera": ["watch_camera"]}
    if mode is Mode.FLY:
        cameras["move"] = ["fly_ahead", "fly_left", "fly_back", "fly_right"]
        cameras["or drag to turn"] = ["fly_turn_left", "fly_turn_right"]
        cameras["height"] = ["fly_up", "fly_down"]
    else:
        cameras["player"] = ["watch_previous", "watch_next"]
    time = {"pause": ["watch_pause"], "5 s": ["watch_back", "watch_on"]}
    time |= {"mark": ["watch_earlier", "watch_later"], "speed": ["watch_slower", "watch_faster"]}
    more = {"live": ["watch_live"], "chat": ["chat"]} if live else {}
    return [{**cameras, "statistics": ["watch_statistics"]}, {**time, **more}]
