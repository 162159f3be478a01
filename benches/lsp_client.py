"""An editor's side of the Language Server Protocol, for one open file at a time."""

import json
import os
import subprocess
from pathlib import Path

from measuring import GLYPHTOY


def position(text: str, offset: int) -> dict:
    line_start = text.rfind("\n", 0, offset) + 1
    return {"line": text.count("\n", 0, offset), "character": len(text[line_start:offset].encode("utf-16-le")) // 2}


def edited(text: str, edits: list[dict]) -> str:
    """Each edit lies within one line, and they are in order."""
    lines = text.split("\n")
    for edit in reversed(edits):
        start, end = edit["range"]["start"], edit["range"]["end"]
        units = lines[start["line"]].encode("utf-16-le")
        before, after = units[: 2 * start["character"]], units[2 * end["character"] :]
        lines[start["line"]] = before.decode("utf-16-le") + edit["newText"] + after.decode("utf-16-le")
    return "\n".join(lines)


class Editor:
    def __init__(self, with_driver: bool) -> None:
        environment = os.environ | ({} if with_driver else {"__EGL_VENDOR_LIBRARY_FILENAMES": "/none"})
        self.server = subprocess.Popen(
            [GLYPHTOY, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self.count = 0
        self.uri = ""
        self.request("initialize", capabilities={})
        self.send(method="initialized", params={})

    def send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> dict:
        length = int(self.server.stdout.readline().split()[1])
        self.server.stdout.readline()
        return json.loads(self.server.stdout.read(length))

    def request(self, method: str, **parameters: object) -> dict:
        """Gives the whole response, with its `result` or its `error`."""
        self.count += 1
        self.send(id=self.count, method=method, params=parameters)
        while (message := self.receive()).get("id") != self.count:
            pass
        return message

    def ask(self, method: str, at: dict, **parameters: object) -> dict:
        span = {"start": at, "end": at}
        return self.request(
            f"textDocument/{method}", textDocument={"uri": self.uri}, position=at, range=span, **parameters
        )

    def type_in(self, file: Path, text: str) -> None:
        self.count += 1
        document = {"uri": file.as_uri(), "version": self.count}
        if document["uri"] == self.uri:
            self.send(
                method="textDocument/didChange", params={"textDocument": document, "contentChanges": [{"text": text}]}
            )
            return
        self.send(method="textDocument/didClose", params={"textDocument": {"uri": self.uri}})
        self.send(method="textDocument/didOpen", params={"textDocument": document | {"text": text}})
        self.uri = file.as_uri()

    def diagnostics(self) -> list[dict]:
        """The next ones for the text just typed: first the server's own, then all."""
        while (parameters := self.receive().get("params", {})).get("version") != self.count:
            pass
        return parameters["diagnostics"]

    def quit(self) -> None:
        self.request("shutdown")
        self.send(method="exit")
        self.server.wait()
