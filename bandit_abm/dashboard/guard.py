"""Keeps the server to this computer, and off the network wherever Solara's scripts are installed."""

import os
import re
import warnings
from importlib import metadata
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from ipyvue.VueTemplateWidget import Events
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOCAL_NAMES = ("127.0.0.1", "localhost", "[::1]")
ASSETS = "/_solara/cdn/"
PACKAGE = re.compile(r"(?:@widgetti/solara-[\w-]+|echarts|font-awesome|requirejs)@[\d.]+(?=/)")  # that the page loads
# Solara documents each as an environment variable, such as SOLARA_THEME_TITLE.
SETTINGS: dict[str, dict[str, Any]] = {
    "telemetry": {"mixpanel_enable": False},
    "main": {"mode": "production"},
    "theme": {"show_banner": False, "loader": "plain", "title": "Bandit populations"},
    "kernel": {"cull_timeout": "1h"},  # for a tab that went without a word
}
# Vue compiles its templates in the browser, which takes eval.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
HANDLE_MESSAGE = Events._handle_event


class Guard:
    """Any site that the user visits can aim requests at 127.0.0.1."""

    def __init__(self, app: ASGIApp, assets: Path) -> None:
        self.app, self.assets, self.installed = app, assets, installed_packages()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["content-security-policy"] = POLICY
            await send(message)

        if scope["type"] == "websocket" and not is_local(scope):
            await send({"type": "websocket.close", "code": 1008})
        elif scope["type"] == "http" and not is_local(scope):
            await PlainTextResponse("This page answers only to its own address.", 403)(scope, receive, send)
        elif scope["type"] == "http" and self.is_foreign_asset(scope["path"]):
            await PlainTextResponse("Not found.", 404)(scope, receive, send)
        else:
            await self.app(scope, receive, send_with_policy)

    def is_foreign_asset(self, path: str) -> bool:
        """Solara fetches what it lacks from the internet. It may do so only for a package of the page's own."""
        name = path.removeprefix(ASSETS)
        if name == path or name.startswith("/") or ".." in name:
            return name != path
        package = PACKAGE.match(name)
        return not (self.assets / name).is_file() and (not package or package[0] in self.installed)


def installed_packages() -> set[str]:
    """Those that solara-assets brought. It is absent on Windows, and may lag behind Solara."""
    files = (file for each in metadata.distributions(name="solara-assets") for file in each.files or ())
    return {found[0] for file in files if (found := PACKAGE.search(file.as_posix()))}


def is_local(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    name, _, port = host.rpartition(":")
    return (
        (name if port.isdecimal() else host) in LOCAL_NAMES
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and ip_address(scope["client"][0]).is_loopback
    )


def only_events(widget: Any, sender: Any, content: dict[str, Any], buffers: Any) -> None:
    """ipyvue's other messages import and call whatever they name. The page sends none of them."""
    if content.keys() <= {"event", "data"}:
        HANDLE_MESSAGE(widget, sender, content, buffers)


def guarded(app: ASGIApp) -> Guard:
    from solara.server import settings

    Events._handle_event = only_events
    warnings.filterwarnings("ignore", "Cookies with samesite=none")
    return Guard(app, settings.assets.proxy_cache_dir)


def configure() -> None:
    """Stop Solara's calls home, and set its look. Call it before Solara's server is imported."""
    for section, values in SETTINGS.items():
        prefix = "solara" if section == "main" else f"solara_{section}"
        os.environ.update({f"{prefix}_{name}".upper(): str(value) for name, value in values.items()})


def protect() -> None:
    """Configure and guard the server of `solara run`, which has read its settings and begun to start."""
    from solara.server import settings
    from solara.server.starlette import app

    for section, values in SETTINGS.items():
        for name, value in values.items():
            setattr(getattr(settings, section), name, value)
    if not isinstance(app.middleware_stack, Guard):
        app.middleware_stack = guarded(app.middleware_stack or app.build_middleware_stack())
