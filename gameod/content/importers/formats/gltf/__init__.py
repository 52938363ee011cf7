"""glTF 2 and GLB.

trimesh is not used for them. It reads neither sparse accessors nor meshopt, ignores skins and
texture transforms, rounds colours to 8 bits of linear light, and passes over a missing image.
"""
