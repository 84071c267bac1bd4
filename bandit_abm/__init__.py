"""Populations of learning agents on multi-armed bandits, on Mesa."""

import lazy_loader

__version__ = "0.3.0"

# Names load on first use, so that `bandit-abm --help` does not wait for Mesa. They are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in __all__ if name != "Page"]  # or `import *` would load Solara
