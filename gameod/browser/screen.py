"""Joins when the page says so, and tells it why a connection has ended."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gameod.browser.host import Host


async def prepare(canvases: Any, game_files: object) -> None:
    """It draws nothing."""


def start(host: "Host") -> None:
    def join(message: dict[str, Any]) -> None:
        is_player = host.manifest["kind"] == "play"
        connection = host.connect(name=message["name"], ready=True) if is_player else host.watch()
        host.every(0.2, lambda: host.send("problem", text=connection.client.problem or ""))

    host.on("join", join)
