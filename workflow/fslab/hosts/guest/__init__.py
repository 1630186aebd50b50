"""A Linux guest under QEMU, for file systems that this machine's kernel lacks."""

from fslab.hosts.guest.build import unavailable
from fslab.hosts.guest.host import Guest

__all__ = ["Guest", "unavailable"]
