import pytest

from fslab import config
from fslab.errors import UserError

CLEAN = "scale: smoke\nstudies: [mail, images]\nmail: /srv/café mail\nsudo: false\nseed: 7\n"


def test_text_from_the_command_line_becomes_typed():
    loaded = config.load(
        {"sudo": "false", "measure": "True", "studies": "mail, images", "seed": "9", "mail": 2024}
    )
    assert (loaded.sudo, loaded.measure, loaded.seed, loaded.mail) == (False, True, 9, "2024")
    assert loaded.studies == ["mail", "images"]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("false", "No").encode(),
        ("---\n" + CLEAN + "\n\nstudy:\ntarget:\n").encode(),
    ],
)
def test_a_file_as_editors_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "clean.yaml").write_text(CLEAN)
    (tmp_path / "saved.yaml").write_bytes(saved)
    clean, other = (config.load(config.read_file(tmp_path / name)) for name in ("clean.yaml", "saved.yaml"))
    assert other == clean
    assert other.mail == "/srv/café mail"


@pytest.mark.parametrize(("typed", "meant"), [("10GB", 10**10), ("10 GiB", 10 << 30), ("10g", 10**10)])
def test_sizes_as_people_type_them(typed, meant):
    assert config.load({"study.images.streaming.size": typed}).study["images"]["streaming"]["size"] == meant


@pytest.mark.parametrize("typed", ["1,5GB", "ten", "1.5.2 GB", "10 Gorillas", "-3GB", "1e3 MB", "9999 PB"])
def test_a_doubtful_size_is_refused(typed):
    with pytest.raises(UserError, match=r"Bad value for study\.images\.streaming\.size"):
        config.load({"study.images.streaming.size": typed})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"scael": "smoke"}, "Did you mean scale"),
        ({"scale": "huge"}, "'huge' is not one of"),
        ({"studies": "mail,email"}, "'email' is not one of"),
        ({"studies": ""}, "Bad value for studies"),
        ({"sudo": "maybe"}, "Bad value for sudo"),
        ({"seed": -1}, "minimum"),
        ({"target": "-oProxyCommand=x"}, "Bad value for target"),
        ({"study": {"mail": {"datset": "x"}}}, "Did you mean dataset"),
        ({"study": "mail"}, "Bad value for study"),
        ({"scratch": [f"/{n}" for n in range(9)]}, "too long"),
    ],
)
def test_a_mistake_is_named(settings, words):
    with pytest.raises(UserError, match=words):
        config.load(settings)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"scale: smoke\n\tseed: 2\n", "not valid YAML.*line 2"),
        ("mail: café\n".encode("latin-1"), "not valid YAML"),
        (b"scale=smoke\n", "key: value"),
        (b"scale: smoke\nseed: 1\nscale: full\n", "scale twice"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, words):
    (tmp_path / "bad.yaml").write_bytes(content)
    with pytest.raises(UserError, match=words):
        config.read_file(tmp_path / "bad.yaml")


def test_one_parameter_overrides_the_scale_and_leaves_the_rest():
    plain = config.load({"scale": "full"}).study["mail"]
    changed = config.load(
        config.parse_assignments(["scale=full", "study={mail: {timed: {repetitions: 11}}}"])
    )
    assert changed.study["mail"] == plain | {"timed": plain["timed"] | {"repetitions": 11}}


@pytest.mark.parametrize(
    "path", sorted((config.ROOT / "config" / "reference").glob("*.yaml")), ids=lambda p: p.stem
)
def test_the_reference_configs_are_valid(path):
    assert config.load(config.read_file(path)).scale != "smoke"


def test_the_schema_takes_its_studies_from_the_one_list(monkeypatch):
    assert {path.stem for path in (config.ROOT / "config/studies").glob("*.yaml")} == set(config.STUDIES)
    monkeypatch.setattr(config, "STUDIES", ("mail", "images"))
    monkeypatch.setattr(config, "schema", config.schema.__wrapped__)
    assert config.load(config.read_file(config.ROOT / "config/config.yaml")).studies == ["mail", "images"]
    with pytest.raises(UserError, match="'compression' is not one of"):
        config.load({"studies": "compression"})
