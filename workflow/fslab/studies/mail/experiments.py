"""The study's units: which steps each takes, and in which order."""

from collections.abc import Callable, Iterator
from functools import partial

from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit, shuffled
from fslab.studies.mail import conditions, costs, layouts, measure, model
from fslab.studies.mail.archive import COPIES_HELD, POST_MESSAGES, Archive, Extent, Sample, choose, synthetic
from fslab.volumes.zfs import ZfsVolume
from fslab.volumes.zfs.tools import kernel_version
from fslab.zfsmodel.predict import Request

PROGRAMS = ("fs-copy", "fs-mail", "fs-zsize")


def predicted(site: Site) -> Unit:
    """Run the allocation model on the whole archive, and time each codec."""
    return _prediction("predicted", _archive(site), timed=True)


def post_size(site: Site) -> Iterator[Unit]:
    """If it is asked for, run the model on as many synthetic messages as the post had."""
    if site.config.study["mail"]["predicted"]["post_size"]:
        yield _prediction("post-size", synthetic(site, POST_MESSAGES), timed=False)


def mapped(site: Site) -> Unit:
    """Map the space of a sample with more and more attachments, for each sector size and layout."""
    archive = _archive(site)
    settings = site.config.study["mail"]["mapped"] | {"zfs_version": _release(site)}
    return _unit("map", archive, settings, *layouts.steps(archive, settings))


def sizes(site: Site) -> Unit:
    """Copy a sample to the target's ZFS, once for each setting and pool."""
    archive, settings = _archive(site), dict(site.config.study["mail"]["sized"])
    del settings["in_guest"]
    parent, size = site.config.study["mail"]["dataset"], _pool_bytes(_extent(archive, settings))
    pools = conditions.sized(site, parent, settings["compressions"], settings["ashifts"], size)
    return _sizes("sizes", archive, settings, pools)


def sizes_in_guest(site: Site) -> Unit:
    """The same on OpenZFS in the guest."""
    archive, settings = _archive(site), dict(site.config.study["mail"]["sized"])
    settings["compressions"] = settings.pop("in_guest")
    size = _pool_bytes(_extent(archive, settings))
    pools = conditions.sized_in_guest(site, settings["compressions"], settings["ashifts"], size)
    return _sizes("sizes-guest", archive, settings, pools)


def times(site: Site) -> Unit:
    """A repetition runs each workload with each setting, in a new order, each on a fresh dataset."""
    archive, settings = _archive(site), site.config.study["mail"]["timed"]
    extent = _extent(archive, settings)
    doubled = [name for name in settings["copied"] if name in settings["two_writers"]] or settings["copied"]
    pairs = [
        (compression, workload)
        for compression in settings["copied"]
        for workload, options in measure.COPIES.items()
        if options["writers"] == 1 or compression in doubled
    ]
    pairs += [(compression, workload) for compression in settings["served"] for workload in measure.SERVICES]
    parent, size = site.config.study["mail"]["dataset"], _pool_bytes(extent)
    volumes = {name: conditions.timed(site, parent, name, settings["ashift"], size) for name, _ in pairs}
    steps = []
    for repetition in range(settings["repetitions"]):
        for compression, workload in shuffled(pairs, site.config.seed, repetition):
            volume = volumes[compression]
            timing = partial(measure.time, volume, workload=workload, repetition=repetition)
            work = partial(_on_sample, archive, settings, timing)
            steps.append(Step(volume, f"{workload} {repetition}", work, *costs.of_workload(workload, extent)))
    return _unit("times", archive, settings, steps, costs.scratch_bytes(extent, steps))


def _prediction(name: str, archive: Archive, *, timed: bool) -> Unit:
    settings = archive.site.config.study["mail"]["predicted"]
    request = Request(
        (*settings["compressions"], *(model.READERS_CODECS if timed else ())),
        version=_release(archive.site),
        split_mbox=archive.split_mbox,
        mail_only=True,
        seed=archive.site.config.seed,
        repetitions=settings["repetitions"] if timed else 0,
    )
    work = partial(model.whole_archive, archive, request, name.replace("-", "_"))
    step = Step("allocation model", "predict", work, *costs.of_prediction(archive, request))
    steps = [step] if settings["compressions"] else []
    parameters = {"compressions": request.compressions, "zfs_version": request.version}
    return _unit(name, archive, parameters | {"repetitions": request.repetitions}, steps, 0)


def _sizes(name: str, archive: Archive, settings: Record, pools: list[list[ZfsVolume]]) -> Unit:
    """Size each setting once on each pool, and ask the model about the same sample. A pool is a job."""
    extent = _extent(archive, settings)
    steps = []
    for number, volumes in enumerate(pools, 1):
        job = f"pool-{number}"
        for volume in volumes:
            work = partial(_on_sample, archive, settings, partial(measure.size, volume))
            steps.append(Step(volume, "size", work, *costs.of_sizing(volume, extent), job=job))
        if usable := [volume for volume in volumes if not volume.obstacle()]:
            check = partial(model.expected_on, usable[0], compressions=[v.compression for v in usable])
            label = f"model of {usable[0].name.rpartition(' ')[0]}"
            work = partial(_on_sample, archive, settings, check)
            steps.append(Step(label, "predict", work, costs.model_seconds(extent, len(usable)), job=job))
    return _unit(name, archive, settings, steps, costs.scratch_bytes(extent, steps))


def kernel_release(site: Site) -> str | None:
    return site.cached(kernel_version, lambda: kernel_version(site.host))


def _release(site: Site) -> str:
    """Whose rules to predict with: the release that is named, or the target's OpenZFS, or today's."""
    named: str | None = site.config.study["mail"]["predicted"]["zfs_version"]
    return named or kernel_release(site) or Request.version


def _archive(site: Site) -> Archive:
    """The mail is surveyed once, for all units."""
    return site.cached(Archive, lambda: choose(site))


def _extent(archive: Archive, limits: Record) -> Extent:
    return archive.extent.sampled(limits["messages"], limits["bytes"])


def _pool_bytes(extent: Extent) -> int:
    return (256 << 20) + 2 * COPIES_HELD * extent.footprint


def _on_sample(archive: Archive, limits: Record, work: Callable[[Sample], Iterator[Row]]) -> Iterator[Row]:
    return work(archive.sample(limits["messages"], limits["bytes"]))


def _unit(name: str, archive: Archive, parameters: Record, steps: list[Step], space: int) -> Unit:
    private = archive.private | {"dataset": archive.site.config.study["mail"]["dataset"]}
    return Unit(
        name, archive.parameters | parameters, steps, PROGRAMS, archive.scratch_bytes + space, private
    )
