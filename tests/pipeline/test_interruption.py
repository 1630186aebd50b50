"""Ctrl-C stops a job even when cleaning up fails."""

import os
import signal
import time

import pytest

from fslab import config
from fslab.commands.clean import clean
from fslab.hosts import base
from fslab.hosts.site import Site
from fslab.pipeline.measure import Measurement
from fslab.pipeline.plan import Planned
from fslab.runtime import guard
from fslab.studies.base import Step, Unit
from fslab.volumes.loop import LoopImage
from support.pipeline import leftovers


@pytest.fixture
def handlers_restored():
    before = {number: signal.getsignal(number) for number in guard.SIGNALS}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.root
@pytest.mark.usefixtures("handlers_restored")
def test_ctrl_c_while_a_volume_is_busy_measures_nothing_more(scratch_parent, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(base, "BUSY_PAUSES", ())
    settings, held, later = config.load({"scratch": [str(scratch_parent)]}), [], []

    def interrupted_while_busy():
        with LoopImage(site, "image", 16 << 20) as volume:
            held.append(os.open(volume.path, os.O_RDONLY))
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(60)

    steps = [Step("a", "one", interrupted_while_busy, 0), Step("b", "one", lambda: later.append(1) or [], 0)]
    try:
        with pytest.raises(SystemExit) as ending, guard.guarded(), Site(settings) as site:
            Measurement(site, Planned("mail", Unit("trial", {}, steps, [], 0), "key", {}), tmp_path).run()
    finally:
        os.close(held[0])
        clean(settings)
    assert (ending.value.code, later) == (130, [])
    assert "run `fslab clean`" in capsys.readouterr().err
    assert not (tmp_path / "unit.json").exists()
    assert not leftovers(scratch_parent)
