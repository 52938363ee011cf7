project = "gameod"
