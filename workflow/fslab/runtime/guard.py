"""How every command ends: one message for an error, and an undisturbed clean-up after a signal."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from fslab.errors import FslabError, UserError
from fslab.runtime.console import say

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
INTERRUPTED = 130

_signalled = threading.Event()


def interrupted() -> bool:
    """Whether a signal has come. An error in cleaning up can replace its exception, but not this."""
    return _signalled.is_set()


def announce_interruption() -> None:
    with suppress(OSError):
        say("fslab: interrupted. Cleaning up; finished measurements are kept.")


def catch_signals(first: Callable[[], None]) -> None:
    """On the first signal call `first` and raise KeyboardInterrupt. Later ones do nothing."""

    def interrupt(*_: object) -> None:
        # A handler that does nothing, unlike SIG_IGN, is not inherited by the commands that clean up.
        for number in SIGNALS:
            signal.signal(number, lambda *_: None)
        _signalled.set()
        first()
        raise KeyboardInterrupt

    for number in SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


@contextmanager
def guarded(*, announce: bool = True) -> Iterator[None]:
    """Exit with 2 for bad input, 1 for any other error of ours, and 130 after an interruption."""
    catch_signals(announce_interruption if announce else lambda: None)
    try:
        yield
    except (FslabError, OSError) as error:
        say(f"fslab: {error}")
        raise SystemExit(INTERRUPTED if interrupted() else 2 if isinstance(error, UserError) else 1) from None
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None
    finally:
        _signalled.clear()
