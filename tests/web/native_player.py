"""`python native_player.py ADDRESS GAME SKILL PASSWORD`: joins, and prints what it sees of ada."""

import sys

from gameod.catalog import games_with
from gameod.online import Chat, connect


def main(address, game, skill, password):
    options = {"name": "native", "ready": True, "skill": int(skill), "games": games_with(game)}
    with connect(address, password=password, **options) as connection:
        connection.seated()
        print("seated", flush=True)
        last = None
        while True:
            connection.poll(0.05)
            picture, nearby = connection.picture(), connection.nearby
            ada = next((key for key, one in nearby.players.items() if one.name == "ada"), None)
            if (track := nearby.tracks.get(ada)) and track.states[-1][1] != last:
                last = track.states[-1][1]
                print("ada has", last, flush=True)
            for cue in connection.cues():
                if cue.actors[:1] == (ada,):
                    print("ada cued", cue.type, "at", round(picture.tick), flush=True)
            for item in connection.news():
                if isinstance(item, Chat) and item.name == "ada":
                    print("ada said", item.text, flush=True)
                    connection.say(f"heard {item.text}")


if __name__ == "__main__":
    main(*sys.argv[1:])
