"""The races, walks and shows that the experiments measure."""
