"""Keeps the server to this computer, and off the network."""

import warnings
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from ipyvue.VueTemplateWidget import Events
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOCAL_NAMES = ("127.0.0.1", "localhost", "[::1]")
ASSETS = "/_solara/cdn/"
# Vue compiles its templates in the browser, which takes eval.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
HANDLE_MESSAGE = Events._handle_event


class Guard:
    """Any site that the user visits can aim requests at 127.0.0.1."""

    def __init__(self, app: ASGIApp, assets: Path) -> None:
        self.app, self.assets = app, assets

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["content-security-policy"] = POLICY
            await send(message)

        if scope["type"] == "websocket" and not is_local(scope):
            await send({"type": "websocket.close", "code": 1008})
        elif scope["type"] == "http" and not is_local(scope):
            await PlainTextResponse("This page answers only to its own address.", 403)(scope, receive, send)
        elif scope["type"] == "http" and self.is_missing_asset(scope["path"]):
            await PlainTextResponse("Not found.", 404)(scope, receive, send)
        else:
            await self.app(scope, receive, send_with_policy)

    def is_missing_asset(self, path: str) -> bool:
        """Solara would fetch it from the internet."""
        name = path.removeprefix(ASSETS)
        return path.startswith(ASSETS) and (name.startswith("/") or ".." in name or not (self.assets / name).is_file())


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


def protect() -> None:
    """Guard Solara's server and stop its calls home. It works also once `solara run` has begun to start."""
    from solara.server import settings
    from solara.server.starlette import app

    Events._handle_event = only_events
    settings.telemetry.mixpanel_enable = False
    settings.main.mode = "production"
    settings.theme.show_banner = False
    settings.theme.loader = "plain"
    settings.theme.title = "Bandit populations"
    settings.kernel.cull_timeout = "1h"  # for a tab that went without a word
    warnings.filterwarnings("ignore", "Cookies with samesite=none")
    if not isinstance(app.middleware_stack, Guard):
        app.middleware_stack = Guard(
            app.middleware_stack or app.build_middleware_stack(), settings.assets.proxy_cache_dir
        )
