"""What an operator sees and commands: status, bans and results."""
