"""The proof of a cold read, on this machine's real disk."""

import pytest

from fslab.commands.probe import check_proof
from fslab.errors import FslabError
from fslab.studies.images.files import File
from fslab.studies.images.protocol import fresh, with_proof
from fslab.volumes.directory import Directory


class NeverCold(Directory):
    def make_cold(self):
        pass


class AlwaysBusy(Directory):
    """As if another process read the disk all the while, and the reader's own count were lost."""

    count = 0

    def bytes_read(self):
        self.count += 10**9
        return self.count

    def run(self, *arguments, **options):
        return [record | {"read_bytes": None} for record in super().run(*arguments, **options)]

    backing_bytes_read = bytes_read


@pytest.mark.parametrize(
    ("kind", "complaint"), [(NeverCold, "did not prove cold"), (AlwaysBusy, "cached read passed as cold")]
)
def test_the_probe_finds_a_proof_that_cannot_be_trusted(make_site, kind, complaint):
    site = make_site("fs-read")
    with Directory(site, "sound") as volume:
        check_proof(volume)
    with kind(site, "faulty") as volume, pytest.raises(FslabError, match=complaint):
        check_proof(volume)


def test_the_whole_disks_count_does_not_stand_for_a_folders(make_site):
    with Directory(make_site(), "folder") as volume:
        assert volume.bytes_read() is None


def test_a_warm_read_is_reported_at_once_and_only_once(make_site, capsys):
    files = [File(0, 1 << 20)]
    with fresh(NeverCold(make_site("fs-xfer"), "folder")) as folder:
        folder.write(files)
        folder.check(files)
        with_proof(folder.volume, lambda: folder.read(files), cold=False)
        assert capsys.readouterr().err == ""
        for _ in range(2):
            with_proof(folder.volume, lambda: folder.read(files))
    said = capsys.readouterr().err
    assert said.count("A read on folder did not prove cold") == 1 and "doctor --probe" in said
