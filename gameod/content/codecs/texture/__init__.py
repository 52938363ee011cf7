"""Progressive textures in the colour-distribution code. docs/formats.rst gives the format."""

from gameod.content.codecs.texture.decoder import TextureDecoder
from gameod.content.codecs.texture.encoder import encode_texture
from gameod.content.codecs.texture.layout import MAX_SIDE, MAX_TEXELS

__all__ = ["MAX_SIDE", "MAX_TEXELS", "TextureDecoder", "encode_texture"]
