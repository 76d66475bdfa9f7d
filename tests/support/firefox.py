"""A stock Firefox, driven through Marionette, since Playwright needs a patched one.

Marionette takes WebDriver's commands on a socket, each as `LENGTH:[0, NUMBER, NAME, VALUES]`.
"""

import json
import socket
import time
from contextlib import contextmanager
from itertools import count, takewhile

from tests.support.browser import PATIENCE_MS
from tests.support.programs import free_port, program, server

_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "dom.push.connection.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.region.network.url": "",
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}
_KEYS = {"Enter": "\ue007", "Escape": "\ue00c", "ArrowDown": "\ue015", "Control": "\ue009"}


class Firefox:
    def __init__(self, stream):
        self.stream, self.numbers = stream, count()
        self._receive()
        self.ask("NewSession")
        self.ask("SetWindowRect", width=1440, height=990)

    def _receive(self):
        digits = takewhile(bytes.isdigit, iter(lambda: self.stream.read(1), b""))
        return json.loads(self.stream.read(int(b"".join(digits))))

    def ask(self, command, **values):
        message = json.dumps([0, next(self.numbers), f"WebDriver:{command}", values]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        _, _, error, answer = self._receive()
        assert error is None, error
        return answer

    def goto(self, address):
        self.ask("Navigate", url=address)

    def wait_for(self, selector):
        """Also across the loading of another page."""
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not self.ask("FindElements", using="css selector", value=selector):
            assert time.monotonic() < deadline, selector
            time.sleep(0.1)

    def evaluate(self, expression):
        return self.ask("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def _act(self, kind, actions):
        self.ask("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def click(self, x, y, times=1):
        self._act("pointer", [_to(x, y), *[_button("Down"), _button("Up")] * times])

    def drag(self, start, end):
        half = [(a + b) / 2 for a, b in zip(start, end, strict=True)]
        self._act("pointer", [_to(*start), _button("Down"), _to(*half), _to(*end), _button("Up")])

    def press(self, chord):
        keys = [_KEYS.get(name, name) for name in chord.split("+")]
        down = [{"type": "keyDown", "value": key} for key in keys]
        self._act("key", down + [{"type": "keyUp", "value": key} for key in reversed(keys)])


def _to(x, y):
    return {"type": "pointerMove", "x": round(x), "y": round(y)}


def _button(direction):
    return {"type": f"pointer{direction}", "button": 0}


@contextmanager
def running_firefox(folder):
    port, profile = free_port(), folder / "profile"
    profile.mkdir()
    settings = (_OFFLINE | {"marionette.port": port}).items()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings)
    (profile / "user.js").write_text("".join(lines))
    command = [program("firefox-esr"), "--headless", "--marionette", "--no-remote"]
    with (
        server([*command, "--profile", profile], port, folder / "firefox.log"),
        socket.create_connection(("127.0.0.1", port), timeout=120) as connection,
        connection.makefile("rwb") as stream,
    ):
        yield Firefox(stream)
