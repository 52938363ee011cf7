project = "gameod"
default_role = "literal"
