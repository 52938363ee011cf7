"""The master relay: it cuts a mirror's feed into frames, delays them and mixes in the layers."""
