"""A UM-Bridge server for beam.bip, on this machine only. It needs nothing but Python."""

import json
import sys
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import exp
from typing import Any

CELLS = 8
MIDPOINTS = [(cell + 0.5) / CELLS for cell in range(CELLS)]
# Under a unit load at the tip, the deflection at x is the integral of (x - s) (1 - s) flexibility(s) up to x.
INFLUENCE = [[max((end + 1) / CELLS - s, 0) * (1 - s) / CELLS for s in MIDPOINTS] for end in range(CELLS)]


def dot(first: Iterable[float], second: Iterable[float]) -> float:
    return sum(a * b for a, b in zip(first, second))


def answer(path: str, request: dict[str, Any]) -> dict[str, Any]:
    if path == "/Info":
        return {"protocolVersion": 1.0, "models": ["beam"]}
    if path == "/ModelInfo":
        return {"support": {"Evaluate": True, "Gradient": True}}
    if path in ("/InputSizes", "/OutputSizes"):
        return {"inputSizes": [CELLS], "outputSizes": [CELLS]}
    flexibility = [exp(softness) if softness < 700 else float("inf") for softness in request["input"][0]]
    if path == "/Evaluate":
        return {"output": [[dot(row, flexibility) for row in INFLUENCE]]}
    return {
        "output": [own * dot(column, request["sens"]) for own, column in zip(flexibility, zip(*INFLUENCE))]
    }


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # keeps the connection open
    wbufsize = -1  # sends each reply whole

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        body = json.dumps(answer(self.path, request)).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 4242), Handler).serve_forever()
