"""Keeping a Mac's scratch folder away from iCloud, Time Machine and Spotlight."""

from pathlib import PurePosixPath

from fslab.errors import CommandError, UserError
from fslab.hosts.base import Host
from fslab.runtime.console import say

SYNCED_FOLDERS = ("/Library/Mobile Documents/", "/Library/CloudStorage/")

# A synced Desktop or Documents folder is an ordinary folder with one of these. Its children have none.
SYNC_ATTRIBUTES = ("com.apple.file-provider-domain-id", "com.apple.icloud.desktop")


def check(host: Host, parent: str) -> None:
    """Refuse a real path whose contents a Mac would upload. It writes nothing."""
    if host.facts.os != "darwin":
        return
    folders = [parent, *map(str, PurePosixPath(parent).parents)]
    lines = host.run(["xattr", *folders], check=False).stdout.splitlines()
    if any(line.endswith(SYNC_ATTRIBUTES) for line in lines) or any(
        s in parent + "/" for s in SYNCED_FOLDERS
    ):
        raise UserError(
            f"The scratch folder {parent} is synced by iCloud or another cloud service, which would upload "
            "every test file.\nSet scratch to a folder that is not synced, such as /var/tmp."
        )


def prepare(host: Host, root: str) -> None:
    """Keep our own folder out of backups and of the index. Both marks vanish with the folder."""
    if host.facts.os != "darwin" or host.exists(f"{root}/.metadata_never_index"):
        return
    try:
        host.run(["tmutil", "addexclusion", root], timeout=60)
    except CommandError as error:
        say(
            f"Time Machine may back up {root} during the run ({error}).\n"
            "Exclude it in System Settings, or pause backups."
        )
    host.run(["touch", f"{root}/.metadata_never_index"])
