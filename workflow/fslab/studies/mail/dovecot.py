"""Real Dovecot, run as doveadm on a store of our own. It starts no daemon and reads no system settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fslab.errors import FslabError, Unavailable
from fslab.hosts.site import Site
from fslab.studies.base import shuffled
from fslab.volumes.base import PROGRAM_TIMEOUT

# Each script starts in the folder that holds the settings and the store. The store is Dovecot's home, since
# a path in its settings could not hold every character. Dovecot will not touch mail as root: given root, it
# makes the store its root directory and becomes nobody.
ENTER = """
cd "$1" && shift || exit
[ "$(id -u)" = 0 ] && home=/ || home=$PWD/store
dove() { env -i PATH="$PATH" HOME="$home" USER=mail doveadm -c dovecot.conf "$@"; }
"""
DOVEADM = ENTER + 'dove "$@"'
DELIVER = ENTER + 'while IFS= read -r message; do dove save <"$1/$message" || exit; done <arrivals'
CONFIGURE = """
cd "$1" && mkdir store || exit
{
    printf '%s\n' 'log_path = /dev/stderr' 'ssl = no' 'stats_writer_socket_path =' \
        'mail_location = mdbox:~/mdbox'
    if [ "$(id -u)" = 0 ]; then
        chown nobody store || exit
        printf '%s\n' 'mail_chroot = store' "mail_uid = $(id -u nobody)" "mail_gid = $(id -g nobody)"
    fi
} >dovecot.conf
"""


@dataclass(frozen=True)
class Mdbox:
    """One mailbox in Dovecot's packed format, with its default settings."""

    site: Site
    folder: str

    @property
    def path(self) -> str:
        return f"{self.folder}/store/mdbox"

    def _doveadm(self, *words: str) -> str:
        return self.site.host.sh(DOVEADM, self.folder, *words, timeout=PROGRAM_TIMEOUT).stdout

    def sizes(self) -> list[int]:
        """Those of the messages that it holds, as Dovecot reads them back."""
        return [int(word) for word in self._doveadm("-f", "tab", "fetch", "size.physical", "all").split()[1:]]

    def deliver(self, mail: str) -> None:
        """Save each message of a sample, in random order: a corpus keeps like messages together."""
        host = self.site.host
        names = sorted(host.sh('cd "$1" && find . -type f', mail).stdout.split())
        arrivals = shuffled(names, self.site.config.seed)
        host.write_text(f"{self.folder}/arrivals", "".join(f"{name}\n" for name in arrivals))
        host.sh(DELIVER, self.folder, mail, timeout=PROGRAM_TIMEOUT)
        if (saved := len(self.sizes())) != len(names):
            raise FslabError(f"Dovecot holds {saved} of the {len(names)} messages that it was given.")

    def expunge(self, every: int) -> None:
        """Delete one message in so many. Their bytes stay in the store until it is purged."""
        numbers = [str(uid) for uid in range(every, len(self.sizes()) + 1, every)]
        for start in range(0, len(numbers), 5000):
            self._doveadm("expunge", "mailbox", "INBOX", "uid", ",".join(numbers[start : start + 5000]))

    def purge(self) -> int:
        """Give that space back, and return the bytes of the files that Dovecot wrote anew for it."""
        host, storage = self.site.host, f"{self.path}/storage"
        before = host.run(["ls", storage]).stdout.split()
        self._doveadm("purge")
        after = host.run(["ls", storage]).stdout.split()
        new = [name for name in after if name.startswith("m.") and name not in before]
        return sum(host.program("fs-sys", "usage", f"{storage}/{name}")[0]["bytes"] for name in new)


@contextmanager
def mdbox(site: Site) -> Iterator[Mdbox]:
    """An empty store in the scratch folder."""
    if obstacle := site.host.needs("doveadm", "dovecot", package="dovecot-core"):
        raise Unavailable(obstacle)
    if not site.host.run(["dovecot", "--version"]).stdout.startswith("2.3."):
        raise Unavailable("The settings of the mdbox store are for Dovecot 2.3. Measure a host that has it.")
    with site.scratch.folder("dovecot") as folder:
        site.host.sh(CONFIGURE, folder)
        yield Mdbox(site, folder)
