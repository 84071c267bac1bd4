"""Serves the page on 127.0.0.1."""

import errno
import os
import shutil
import socket
import tempfile
from collections.abc import Callable
from types import FrameType

import uvicorn

from bandit_abm.dashboard.guard import configure, guarded
from bandit_abm.dashboard.tab import Start, Tab
from bandit_abm.errors import InputError

HOST, USUAL_PORT = "127.0.0.1", 8765


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None], folder: str) -> None:
        super().__init__(config)
        self.on_ready, self.folder = on_ready, folder

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Exit at once. A graceful exit would wait for every tab, and for the compiler."""
        shutil.rmtree(self.folder, ignore_errors=True)
        os._exit(128 + sig)


def serve(start: Start, port: int | None, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` gets the page's address once it answers."""
    if problem := Tab(start).problem:
        raise InputError(problem)
    with listen(port) as listener, tempfile.TemporaryDirectory(prefix="bandit-abm-") as folder:
        # Every copy of an upload then lies in one folder, which an exit can remove.
        tempfile.tempdir = folder
        os.environ["SOLARA_APP"] = "bandit_abm.dashboard.page"
        configure()
        from solara.server.starlette import app

        from bandit_abm.dashboard import page

        page.START = start
        address = f"http://{HOST}:{listener.getsockname()[1]}"
        config = uvicorn.Config(guarded(app), log_level="warning", proxy_headers=False, ws_per_message_deflate=False)
        Server(config, lambda: announce(address), folder).run([listener])


def listen(port: int | None) -> socket.socket:
    """Without a `port`, the usual one. If another page holds that, any free one."""
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({os.strerror(error.errno or 0)})"
        raise InputError(f"port {port} {cause}. Choose another with --port, or a free one with --port 0.") from None
    # Or each small reply would wait some 40 ms for the one before it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
