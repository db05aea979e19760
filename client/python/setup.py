"""Adds the messages, which protoc generates from the checkout's .proto files."""

import re
import shutil
import subprocess
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

CHECKOUT = Path(__file__).resolve().parents[2]


class BuildWithMessages(build_py):
    def run(self) -> None:
        super().run()
        if shutil.which("protoc") is None:
            raise SystemExit("Building Taut's client needs protoc 3.20 or later. A wheel does not.")
        root = CHECKOUT / "proto"
        outputs = [f"--python_out={self.build_lib}", f"--pyi_out={self.build_lib}"]
        files = sorted(root.glob("taut/v1/*.proto"))
        subprocess.run(["protoc", f"-I{root}", *outputs, *map(str, files)], check=True)
        Path(self.build_lib, "taut/v1/__init__.py").touch()


release = re.findall(r"project\(taut VERSION (\S+)", (CHECKOUT / "CMakeLists.txt").read_text())[0]
setup(version=release, cmdclass={"build_py": BuildWithMessages})
