"""Draws a `DrawList` on the processor, and gives painters the means to draw pixels."""
