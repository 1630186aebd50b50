"""Keys on a pretended Mac and a pretended FreeBSD machine, whose tools differ from Linux's."""

import pytest

from fslab import config
from fslab.hosts.site import Site
from fslab.pipeline.plan import plan


@pytest.mark.parametrize("system", ["mac", "freebsd"])
def test_the_users_files_count_when_rewritten_at_the_same_size(request, system, scratch_parent, tmp_path):
    request.getfixturevalue(system)
    settings = {"scale": "smoke", "scratch": [str(scratch_parent)], "studies": ["compression", "mail"]}
    settings |= {"mail": str(tmp_path), "study.compression.own_folder": str(tmp_path)}

    def keys():
        with Site(config.load(settings)) as site:
            return {planned.title: planned.key for planned in plan(site)}

    (tmp_path / "message").write_text("first")
    before = keys()
    assert keys() == before
    (tmp_path / "message").write_text("other")
    assert [title for title, key in keys().items() if key == before[title]] == ["compression/rates"]
