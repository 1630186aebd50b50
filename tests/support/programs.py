"""Running the C programs from tests."""

import fcntl
import json
import subprocess

from fslab.hosts import native
from fslab.hosts.local import LocalHost
from fslab.runtime.paths import ROOT


class Programs:
    """Builds each program on first use."""

    def __init__(self, name, flags):
        self.folder = ROOT / "build" / "test" / name
        self.flags = flags
        self.built = set()

    def path(self, name):
        if name not in self.built:
            self.folder.mkdir(parents=True, exist_ok=True)
            with open(self.folder / f".{name}.lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                native.install(LocalHost(), [name], str(self.folder), self.flags)
            self.built.add(name)
        return self.folder / name

    def attempt(self, name, *arguments, **options):
        """Run a program that may fail, and return the finished process."""
        argv = [self.path(name), *map(str, arguments)]
        options = {"text": True, "errors": "surrogateescape", "timeout": 300} | options
        done = subprocess.run(argv, capture_output=True, check=False, **options)
        assert "Sanitizer" not in str(done.stderr) and "runtime error" not in str(done.stderr), done.stderr
        return done

    def run(self, name, *arguments, **options):
        """Run a program that must succeed, and return its JSON lines."""
        done = self.attempt(name, *arguments, **options)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.split("\n") if line]
