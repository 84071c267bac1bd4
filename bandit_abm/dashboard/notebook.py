"""The page in a notebook's cell."""

import json
from pathlib import Path
from typing import Any

import ipyvuetify
from solara.server import cdn_helper, settings

from bandit_abm.config import check_argument_names
from bandit_abm.dashboard.advice import explained
from bandit_abm.dashboard.page import PageWidget
from bandit_abm.dashboard.tab import Start, Tab
from bandit_abm.errors import InputError
from bandit_abm.spec import plugins
from bandit_abm.spec.notation import Spec

ECHARTS = "echarts@5.4.0/dist/echarts.min.js"  # as in page.vue
OF_THE_RUN = ("seed", "run", "stop_at")


class Page(PageWidget, ipyvuetify.VuetifyTemplate):  # Vuetify brings the fonts and the icons
    """The page of `bandit-abm serve` as a Jupyter widget, in which to watch and compare populations.

    Make it the last value of a cell to show it. It runs in the notebook's kernel, and needs no server.

    Args:
        agents: A Python file with your own classes, or a list of such files. Classes that the notebook has defined need
            none.
        **arguments: The set-up to start from. They are the model's arguments, such as `population` and `arms`, and
            three more: `seed` (or `rng`), `run`, which says which of that seed's runs to watch, and `stop_at`, the step
            at which watching ends. A table or a network must come from a file.
    """

    def __init__(self, *, agents: str | Path | list[str | Path] | None = None, **arguments: Any) -> None:
        if isinstance(arms := arguments.get("arms"), Spec) and arms.given.get("path") == "DataFrame":
            raise InputError("the page reads tables from files. Save the DataFrame with to_csv, and give that path.")
        if "rng" in arguments:
            if "seed" in arguments:
                raise InputError("rng is another name for seed. Give one of them.")
            arguments["seed"] = arguments.pop("rng")
        check_argument_names([name for name in arguments if name not in OF_THE_RUN], (*OF_THE_RUN, "agents"))
        files = [agents] if isinstance(agents, str | Path) else agents or []
        for file in files:
            plugins.load(Path(file))
        given = {name: value for name, value in arguments.items() if value is not None}
        tab = Tab(Start(given, list(map(str, files)), "From the notebook"))
        if tab.problem:
            raise InputError(tab.problem)
        super().__init__(tab, in_notebook=True)

    def carry_out(self, action: str, arguments: list[Any]) -> tuple[str, list[bytes]]:
        """A notebook's server does not have the script that draws the charts, so the kernel sends it."""
        if action != "echarts":
            return super().carry_out(action, arguments)
        try:
            return "{}", [cdn_helper.get_data(settings.assets.proxy_cache_dir, ECHARTS)]
        except Exception as error:  # without solara-assets, it must be downloaded once
            return json.dumps({"notice": f"The script for the charts cannot be loaded. {explained(error)}"}), []
