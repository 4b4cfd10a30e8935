"""Plays the Windows build under Wine against the Linux build. Arguments: the two programs."""

import contextlib
import json
import queue
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

LINUX, WINDOWS = [sys.argv[1]], ["wine", sys.argv[2]]
SHORT_TIMEOUTS = ["--set", "ConnectionTimeout=5", "--set", "InitialConnectTimeout=5"]
DEADLINE = 60


class Console:
    """A server or client with --json. It is killed when the block ends."""

    def __init__(self, program, *args):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([*program, *args, "--json"], stdin=pipe, stdout=pipe)
        self.lines, self.unread = queue.Queue(), []
        threading.Thread(target=self.read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def read(self):
        for line in self.process.stdout:
            self.lines.put(json.loads(line))

    def take(self, **fields):
        """Takes the first line that has these fields, waiting for it if need be."""
        deadline = time.monotonic() + DEADLINE
        while time.monotonic() < deadline:
            for line in self.unread:
                if fields.items() <= line.items():
                    self.unread.remove(line)
                    return line
            with contextlib.suppress(queue.Empty):
                self.unread.append(self.lines.get(timeout=1))
        sys.exit(f"no {fields} in {self.unread}")

    def ok(self, command):
        self.process.stdin.write(f"{command}\r\n".encode())
        self.process.stdin.flush()
        return self.take(ok=True)


def match(server_program, client_program, keys):
    common = ["--state-dir", keys, *SHORT_TIMEOUTS]
    with Console(server_program, "server", "--listen", "127.0.0.1:0", *common) as server:
        addr = server.take(event="listening")["addr"]
        # Windows has no file of this name.
        client_args = ["client", f"{addr}?PlayerName=CON", *common]
        with Console(client_program, *client_args) as client:
            pawn = client.take(event="joined", resumed=False)["pawn"]
            crate = server.ok("spawn Crate owner=CON label=Zoë")["id"]
            assert client.take(event="spawned", id=crate)["props"]["label"] == "Zoë"
            server.ok(f"set {crate} health=7")
            assert client.take(event="changed", id=crate)["props"]["health"] == 7
            client.ok(f"rpc {crate} Poke 1")
            server.take(event="rpc", name="Poke", args=[1])
            server.ok(f"rpc {crate} Tell 2")
            client.take(event="rpc", name="Tell", args=[2])
        print("killed client:", server.take(event="left", kept=True)["reason"])
        with Console(client_program, *client_args) as client:
            client.take(event="joined", resumed=True, pawn=pawn)
            server.ok("kick CON enough")
            client.take(event="closed", reason="kicked", detail="enough")
            client.process.stdin.close()
            assert client.process.wait(DEADLINE) == 0


def killed_server(keys):
    common = ["--state-dir", keys, *SHORT_TIMEOUTS]
    checkpoint = keys.with_suffix(".checkpoint")
    server_args = ["server", "--checkpoint", checkpoint, *common, "--listen"]
    with contextlib.ExitStack() as stack:
        with Console(WINDOWS, *server_args, "127.0.0.1:0") as server:
            addr = server.take(event="listening")["addr"]
            client_args = [f"{addr}?PlayerName=Ann", "--set", "bAutoReconnect=True", *common]
            client = stack.enter_context(Console(LINUX, "client", *client_args))
            pawn = client.take(event="joined", resumed=False)["pawn"]
            deadline = time.monotonic() + DEADLINE
            while b"?PlayerName=Ann" not in checkpoint.read_bytes():
                assert time.monotonic() < deadline, "the player is not saved"
                time.sleep(0.1)
        with Console(WINDOWS, *server_args, addr, "--take-over", str(DEADLINE)) as server:
            server.take(event="restored", players=1)
            client.take(event="joined", resumed=True, pawn=pawn)
            server.ok("quit")
            assert server.process.wait(DEADLINE) == 0
            assert not checkpoint.exists()


def closed_port(keys):
    with socket.socket(type=socket.SOCK_DGRAM) as closed:
        # Connected to itself it refuses all others, and nothing else can take its port.
        closed.bind(("127.0.0.1", 0))
        closed.connect(closed.getsockname())
        addr = f"127.0.0.1:{closed.getsockname()[1]}"
        with Console(WINDOWS, "client", addr, "--state-dir", keys, *SHORT_TIMEOUTS) as client:
            client.take(event="closed", reason="timeout")


with tempfile.TemporaryDirectory() as root:
    print("-- A Windows client, a Linux server")
    match(LINUX, WINDOWS, Path(root, "client"))
    print("-- A closed port")
    closed_port(Path(root, "closed"))
    print("-- A Linux client, a Windows server")
    match(WINDOWS, LINUX, Path(root, "server"))
    print("-- A Windows server that is killed")
    killed_server(Path(root, "killed"))
    print("-- The demo", flush=True)
    subprocess.run([*WINDOWS, "demo"], check=True, timeout=5 * DEADLINE)
