"""What tests need from the machine."""

import os
import shutil
import sys

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def missing(what):
    """Skip the test, except in CI on Linux, where everything must be there."""
    if os.environ.get("CI") and sys.platform == "linux":
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def require(*tools):
    for tool in tools:
        if not shutil.which(tool, path=os.environ["PATH"] + ":/sbin:/usr/sbin"):
            missing(tool)
