"""What a `Sketch` is given: its camera, its input and its sounds."""
