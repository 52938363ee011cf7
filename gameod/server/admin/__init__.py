"""What an operator sees and commands: status and commands."""
