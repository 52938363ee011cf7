"""What a broadcast is made of, on the air and in a recording."""
