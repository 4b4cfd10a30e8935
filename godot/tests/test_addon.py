"""The addon's tests. They need its zip, a debug build of the command, and Godot as $GODOT."""

import json
import math
import queue
import re
import subprocess
import threading
import time
from contextlib import ExitStack, closing

import pytest
from project import HERE, PATIENCE, Project

BUNCHWIRE = HERE.parent.parent / "target/debug/bunchwire"
PROBLEM = re.compile(r"^(?:SCRIPT |USER )?(?:ERROR|WARNING): (.*)", re.MULTILINE)
BAD_LINK = ["PktLag=75", "PktIncomingLagMin=75", "PktIncomingLagMax=75"]
BAD_LINK += ["PktLoss=5", "PktIncomingLoss=5"]
CASES = [
    (path.stem, method)
    for path in sorted((HERE / "cases").glob("*.gd"))
    for method in re.findall(r"^func (test_\w+)", path.read_text(), re.MULTILINE)
]


@pytest.fixture(scope="module")
def project():
    with closing(Project(HERE.parent / "demo", HERE)) as project:
        yield project


@pytest.fixture
def peer():
    with ExitStack() as stack:
        yield lambda process: stack.enter_context(closing(Peer(process)))


class Peer:
    """A process that prints events as lines of JSON."""

    def __init__(self, process):
        self.process, self.lines, self.log = process, queue.SimpleQueue(), []
        self.reader = threading.Thread(target=lambda: [self.lines.put(it) for it in process.stdout])
        self.reader.start()

    def next(self, event, is_wanted=lambda line: True):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                line = self.lines.get(timeout=deadline - time.monotonic())
            except (queue.Empty, ValueError):
                raise AssertionError(f"no fitting {event}:\n{''.join(self.log[-20:])}") from None
            self.log.append(line)
            assert not PROBLEM.match(line), line
            told = json.loads(line) if line.startswith("{") else {}
            if told.get("event") == event and is_wanted(told):
                return told

    def close(self):
        with self.process:
            self.process.kill()
            self.reader.join()


def run_case(project, file, method, *arguments):
    status, output = project.run(method, "-s", "tests/run_case.gd", "--", file, method, *arguments)
    problems = PROBLEM.findall(output)
    for text in re.findall(r"^EXPECT (.*)", output, re.MULTILINE):
        match = next((it for it in problems if text in it), None)
        assert match, f"no error says: {text}\n{output[:3000]}"
        problems.remove(match)
    assert not problems, f"{problems[0]}\n{output[:3000]}"
    assert status == 0 and "FINISHED" in output, output


@pytest.mark.parametrize(("file", "method"), CASES)
def test_case(project, file, method):
    run_case(project, file, method)


@pytest.mark.parametrize(("file", "method"), [it for it in CASES if re.search("_3d|_shot_", it[1])])
def test_with_jolt(file, method):
    with closing(Project(HERE.parent / "demo", HERE)) as project:
        (project.path / "override.cfg").write_text('[physics]\n3d/physics_engine="Jolt Physics"\n')
        run_case(project, file, method)


def test_a_client_plays_on_the_rust_sample_from_its_schema_file(project, peer):
    schema = project.home / "sample.json"
    schema.write_bytes(subprocess.check_output([BUNCHWIRE, "schema"]))
    command = [BUNCHWIRE, "server", "--match", "--json", "--listen", "127.0.0.1:0"]
    command += ["--state-dir", project.home / "sample"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = peer(subprocess.Popen(command, text=True, **pipes))
    port = server.next("listening")["addr"].rpartition(":")[2]
    run_case(project, "sample", "play_on_the_sample_server", port, str(schema))


def test_the_command_joins_the_demo_from_its_schema(project, peer):
    options = ["--serve", "--listen=127.0.0.1", "--port=0"]
    server = peer(project.start("host", "-s", "tests/demo_player.gd", "--", *options))
    serving = server.next("serving")
    schema = project.home / "demo.json"
    schema.write_text(serving["schema"])
    url = f"127.0.0.1:{int(serving['port'])}?PlayerName=Ann"
    command = [BUNCHWIRE, "client", url, "--json", "--schema", schema]
    command += ["--state-dir", project.home / "command"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    client = peer(subprocess.Popen(command, text=True, **pipes))
    assert client.next("joined")["pawn"]
    server.next("sees", lambda it: "Ann" in it["places"])


def walk(client, resumes_at=None):
    joined = client.next("joined")
    assert joined["resumed"] == (resumes_at is not None)
    assert math.dist(joined["place"], resumes_at or joined["place"]) < 0.002
    walked = client.next("walked")
    assert walked["answer"] > 0, f"it has not answered in the same frame: {client.log[-6:]}"
    assert walked["lag"] > 140
    assert math.dist(walked["place"], joined["place"]) > 1


def agreed_places(server, clients):
    """The server has had them for a second, and so has saved them."""
    seen = []

    def has_rested(line):
        seen.append(line["places"])
        return len(seen[-1]) == 2 and seen[-6:] == [seen[-1]] * 6

    while not server.lines.empty():
        server.next("sees")
    places = server.next("sees", has_rested)["places"]
    for client in clients:
        client.next("sees", lambda it: it["places"] == places)
    return places


def test_the_demo_resumes_after_a_client_and_then_the_server_are_killed(project, peer):
    def start(user, *options):
        return peer(project.start(user, "-s", "tests/demo_player.gd", "--", *options))

    def serve(port):
        options = ["--listen=127.0.0.1", f"--port={port}", "--checkpoint=user://match"]
        return start("server", "--serve", *options)

    def join(name):
        link = [f"--set={it}" for it in BAD_LINK]
        return start(name, f"--join=127.0.0.1:{port}", f"--name={name}", *link)

    server = serve(0)
    serving = server.next("serving")
    port = int(serving["port"])
    assert not serving["restored"]
    ann, bob = join("Ann"), join("Bob")
    walk(ann)
    walk(bob)
    # The first to join has that crate ahead.
    ann.next("sees", lambda it: it["is_crate_hit"])
    bob.next("sees", lambda it: it["is_crate_hit"])
    places = agreed_places(server, [ann, bob])

    ann.close()
    ann = join("Ann")
    walk(ann, places["Ann"])
    places = agreed_places(server, [ann, bob])

    server.close()
    server = serve(port)
    assert server.next("serving")["restored"]
    walk(ann, places["Ann"])
    walk(bob, places["Bob"])
    agreed_places(server, [ann, bob])


def test_the_editor_opens_the_demo_without_a_complaint(project):
    status, output = project.run("editor", "--editor", "--quit-after", "100", "player.tscn")
    assert (status, PROBLEM.findall(output)) == (0, []), output


def test_the_editor_warns_of_mistakes_until_they_are_mended():
    with closing(Project(HERE.parent / "demo", HERE)) as project:
        status, output = project.run("editor", "--editor", "tests/mistaken.tscn")
    assert (status, PROBLEM.findall(output)) == (0, []), output
    before, after = (json.loads(it) for it in output.splitlines() if it.startswith("{"))
    assert "Thing has no property or child called postion" in before["Net"]
    assert "PktLos" in before["Session"]
    assert after == {}
