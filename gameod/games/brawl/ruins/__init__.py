"""The world: one plan, from which both the rules' obstacles and the streamed pack are made."""
