"""The program in the window: its menus and a player's screen."""
