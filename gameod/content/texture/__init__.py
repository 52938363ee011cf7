"""Progressive textures in the colour-distribution code. docs/textures.rst gives the format."""

from gameod.content.texture.decoder import TextureDecoder
from gameod.content.texture.encoder import encode_texture
from gameod.content.texture.layout import MAX_SIDE, MAX_TEXELS

__all__ = ["MAX_SIDE", "MAX_TEXELS", "TextureDecoder", "encode_texture"]
