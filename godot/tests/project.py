"""A Godot project in a temporary folder, with the addon from its zip."""

import os
import shlex
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
GODOT = shlex.split(os.environ.get("GODOT", "godot"))
PATIENCE = 180


class Project:
    def __init__(self, template: Path, *folders: Path) -> None:
        self._temporary = tempfile.TemporaryDirectory()
        self.home = Path(self._temporary.name)
        self.path = self.home / "project"
        shutil.copytree(template, self.path, ignore=shutil.ignore_patterns(".godot", "addons"))
        for folder in folders:
            shutil.copytree(folder, self.path / folder.name)
        with zipfile.ZipFile(HERE.parent / "target/bunchwire-godot.zip") as addon:
            addon.extractall(self.path)
        # What the editor notes when it opens the project.
        (self.path / ".godot").mkdir()
        (self.path / ".godot/extension_list.cfg").write_text(
            "res://addons/bunchwire/bunchwire.gdextension\n"
        )

    def start(self, user: str, *arguments: str) -> "subprocess.Popen[str]":
        """Each `user` has a folder of its own for keys and files."""
        folders = ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")
        return subprocess.Popen(
            [*GODOT, "--headless", "--no-header", "--path", str(self.path), *arguments],
            env=os.environ
            | dict.fromkeys(folders, str(self.home / user))
            | {"GODOT_SILENCE_ROOT_WARNING": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, user: str, *arguments: str) -> tuple[int, str]:
        with self.start(user, *arguments) as process:
            try:
                output = process.communicate(timeout=PATIENCE)[0]
            finally:
                process.kill()
        return process.returncode, output

    def close(self) -> None:
        self._temporary.cleanup()
