"""The Solara page: one widget for each tab, which passes actions in and views out."""

import json
from pathlib import Path
from typing import Any

import ipyvue
import solara
import traitlets

from bandit_abm.dashboard.advice import explained
from bandit_abm.dashboard.tab import Start, Tab

VUE = Path(__file__).with_name("vue")
START = Start()  # the server fills it in before the first tab opens


class PageWidget(ipyvue.VueTemplate):
    template_file = str(VUE / "page.vue")
    in_notebook = traitlets.Bool(False).tag(sync=True)

    def __init__(self, tab: Tab | None = None, **traits: Any) -> None:
        for file in sorted(VUE.glob("*/*.vue")):
            ipyvue.register_component_from_string(f"bandit-{file.stem}", file.read_text("utf-8"))
        super().__init__(css="\n".join(file.read_text("utf-8") for file in sorted(VUE.glob("*.css"))), **traits)
        self.tab = tab or Tab(START)
        self.answered: tuple[str, str, list[bytes]] = ("", "", [])  # the last request's ticket, reply and files

    def vue_request(self, request: list[Any], buffers: Any = ()) -> None:
        """The browser repeats a request until it has the reply, as a connection may drop. It is carried out once."""
        ticket, action, *arguments = request
        if ticket != self.answered[0]:
            self.answered = ticket, *self.carry_out(action, [*arguments, *buffers])
        _, reply, files = self.answered
        self.send({"method": "reply", "args": [ticket, reply]}, files)

    def carry_out(self, action: str, arguments: list[Any]) -> tuple[str, list[bytes]]:
        try:
            views = getattr(self.tab, action)(*arguments) if action in Tab.ACTIONS else {}
            files = [views.pop("bytes")] if "bytes" in views else []
            # As text, it skips the widgets' slow search of nested data for buffers.
            return json.dumps(views, allow_nan=False), files
        except Exception as error:
            return json.dumps({"notice": explained(error)}), []

    def close(self) -> None:
        if hasattr(self, "tab"):  # a page whose arguments were refused is closed too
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
