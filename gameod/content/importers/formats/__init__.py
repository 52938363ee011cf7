"""The model file formats. Each reader gives pieces, which `parts.gather` makes into parts."""
