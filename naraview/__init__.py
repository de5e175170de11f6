"""NaraView shows why loops are not parallel, and helps fix them."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, so text commands never pay for VTK.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
