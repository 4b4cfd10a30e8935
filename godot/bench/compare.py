"""Compares the addon with MultiplayerSynchronizer: 500 moving nodes, and 16 clients.

It needs Linux, a release build of the addon's zip, and Godot as $GODOT.
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))

from project import Project

CLIENTS, SECONDS, ROUNDS = 16, 10, 3
SYSTEMS = ("none", "synchronizer", "bunchwire")


@dataclass
class Sample:
    """A server's totals so far."""

    seconds: float
    cpu_seconds: float
    frames: float
    bytes: float
    waiting: float


def next_status(process: "subprocess.Popen[str]") -> dict[str, float]:
    assert process.stdout
    for line in process.stdout:
        if line.startswith("{"):
            return dict(json.loads(line))
        if "ERROR" in line:
            sys.stderr.write(line)
    raise SystemExit("a Godot has ended")


def next_sample(server: "subprocess.Popen[str]") -> Sample:
    status = next_status(server)
    user, system = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    cpu = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return Sample(time.monotonic(), cpu, status["frames"], status["bytes"], status["waiting"])


def free_port() -> str:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def measure(project: Project, system: str) -> tuple[float, float]:
    """Gives the server's milliseconds of CPU and its bytes, in each frame."""
    with ExitStack() as stack:

        def start(*arguments: str) -> "subprocess.Popen[str]":
            process = project.start(f"{system}{port}", "-s", "match.gd", "--", system, *arguments)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        port = free_port()
        server = start(port)
        next_status(server)
        if system != "none":
            clients = start(port, str(CLIENTS))
            if not any(next_status(clients)["joined"] == CLIENTS for _ in range(30)):
                raise SystemExit(f"the clients of {system} have not all joined")
        # A line that has waited in the pipe is of an earlier time.
        asked, first = time.monotonic(), next_sample(server)
        while first.seconds < asked + 0.5:
            asked, first = first.seconds, next_sample(server)
        samples = [next_sample(server) for _ in range(SECONDS)]

    last, frames = samples[-1], samples[-1].frames - first.frames
    cpu, sent = 1000 * (last.cpu_seconds - first.cpu_seconds) / frames, last.bytes - first.bytes
    print(
        f"{system:12} {cpu:6.2f} ms {sent / frames:8.0f} bytes a frame,",
        f"at {frames / (last.seconds - first.seconds):.1f} frames a second,",
        f"with at most {max(it.waiting for it in samples):.0f} updates held back",
    )
    return cpu, sent / frames


def main() -> None:
    with closing(Project(HERE)) as project:
        rounds = [[measure(project, system) for system in SYSTEMS] for _ in range(ROUNDS)]
    (game, _), (their_cpu, their_bytes), (cpu, sent) = (
        [statistics.median(figure) for figure in zip(*runs)] for runs in zip(*rounds)
    )
    print(f"Of MultiplayerSynchronizer's medians: {sent / their_bytes:.1%} of the bytes,")
    print(f"{cpu / their_cpu:.1%} of the CPU, and", end=" ")
    print(f"{(cpu - game) / (their_cpu - game):.1%} without what the game takes alone")


if __name__ == "__main__":
    main()
