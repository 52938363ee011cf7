"""Runs before a built program's own script, and becomes a child process if it is asked to."""


def _start() -> None:
    """A function, since all hooks share the script's global names."""
    import importlib
    import os
    import sys

    from gameod.runtime.frozen import CHILD_OPTION

    # A program without a console lacks some standard streams. Each open takes the lowest number.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    for number, name in ((1, "stdout"), (2, "stderr")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(number, "w", encoding="utf-8", closefd=False))
    if len(sys.argv) == 3 and sys.argv[1] == CHILD_OPTION and sys.argv[2].startswith("gameod."):
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        importlib.import_module(sys.argv[2]).main()
        sys.exit()


_start()
del _start
