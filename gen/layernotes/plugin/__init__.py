"""The MkDocs plugin."""

import gc
import os

# Both banners are about MkDocs 2, which this package's requirements rule out.
os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")
os.environ.setdefault("DISABLE_MKDOCS_2_WARNING", "true")

# Imports make many objects and no garbage. Looking for some costs a tenth of a second.
gc.disable()
try:
    from layernotes.plugin.plugin import LayernotesPlugin
finally:
    gc.freeze()
    gc.enable()
gc.set_threshold(20_000)  # nor does a build make much. The default is 700

__all__ = ["LayernotesPlugin"]
