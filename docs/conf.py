from numpy.typing import ArrayLike
from sphinx.util.typing import stringify_annotation

project = "gameod"
extensions = ["sphinx.ext.autodoc"]
default_role = "literal"
add_module_names = False
autodoc_default_options = {"undoc-members": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"

ARRAY_LIKE = stringify_annotation(ArrayLike, "smart")


def shorten(app, what, name, obj, options, signature, returned):
    """Spelt out, numpy's alias takes three lines."""
    return signature and signature.replace(ARRAY_LIKE, "ArrayLike"), returned


def setup(app):
    app.connect("autodoc-process-signature", shorten)
