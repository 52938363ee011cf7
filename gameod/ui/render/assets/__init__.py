"""The pack that is streaming in, decoded and placed, as both back ends draw it."""
