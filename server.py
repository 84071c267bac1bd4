"""Watch and compare populations in the browser: `python server.py --help`, or `solara run server.py`."""

import sys

from bandit_abm.cli import main

# `solara run` calls this file "__main__" too.
if "solara.server.starlette" in sys.modules:
    from bandit_abm.dashboard.guard import protect
    from bandit_abm.dashboard.page import Layout, Page  # noqa: F401

    protect()
elif __name__ == "__main__":
    main("serve")
