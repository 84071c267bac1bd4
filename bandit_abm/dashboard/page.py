"""The Solara page: one widget for each tab, which passes actions in and views out."""

import json
from pathlib import Path
from typing import Any

import ipyvue
import solara

from bandit_abm.dashboard.inputs import explained
from bandit_abm.dashboard.tab import Start, Tab

VUE = Path(__file__).with_name("vue")
START = Start()  # the server fills it in before the first tab opens


class PageWidget(ipyvue.VueTemplate):
    template_file = str(VUE / "page.vue")

    def __init__(self, **traits: Any) -> None:
        for file in sorted((VUE / "parts").glob("*.vue")):
            ipyvue.register_component_from_string(f"bandit-{file.stem}", file.read_text("utf-8"))
        super().__init__(css="\n".join(file.read_text("utf-8") for file in sorted(VUE.glob("*.css"))), **traits)
        self.tab = Tab(START)

    def vue_request(self, request: list[Any], buffers: Any = ()) -> None:
        """Every request gets one reply, so the browser knows when to ask for the next steps."""
        number, action, *arguments = request
        try:
            views = getattr(self.tab, action)(*arguments, *buffers) if action in Tab.ACTIONS else {}
            files = [views.pop("bytes")] if "bytes" in views else []
            # As text, it skips the widgets' slow search of nested data for buffers.
            reply = json.dumps(views, allow_nan=False)
        except Exception as error:
            reply, files = json.dumps({"notice": explained(error)}), []
        self.send({"method": "reply", "args": [number, reply]}, files)

    def close(self) -> None:
        self.tab.cancel()
        super().close()


@solara.component
def Page() -> None:
    solara.Title("Bandit populations")
    PageWidget.element()


@solara.component
def Layout(children: list[Any]) -> None:
    """The page has its own bars, so Solara's are left out."""
    solara.Div(children=children)
