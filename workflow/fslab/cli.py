"""The `fslab` command."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from fslab import __version__, config
from fslab.commands import clean as cleaning
from fslab.commands import doctor as examining
from fslab.commands.scan.command import scan
from fslab.commands.zfs.command import zfs
from fslab.config.arguments import layers, split
from fslab.config.workflow import snakemake_command
from fslab.pipeline import provenance
from fslab.runtime import environment
from fslab.runtime.guard import guarded

HELP_OPTIONS = ["-h", "--help"]

app = typer.Typer(
    help="Repeat four well-known file system experiments on your own machine.",
    no_args_is_help=True,
    context_settings={"help_option_names": HELP_OPTIONS},
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

# `--config a=1 b=2` is how Snakemake takes them, so the flag is accepted and the settings are arguments.
Settings = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Config settings.")]
ConfigFlag = Annotated[bool, typer.Option("--config", "-C", help="May stand before the settings.")]
ConfigFile = Annotated[
    list[Path] | None,
    typer.Option("--configfile", "--configfiles", help="One or more YAML files of settings."),
]


class _TakesSettings(TyperCommand):
    """Finds the settings as `fslab run` does. Typer alone has no option that takes several values."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = split(args, bare_assignments=True)
        files = [f"--configfile={file}" for file in given.files]
        return super().parse_args(ctx, [*files, *given.assignments, *given.others])


class _PassesArgumentsOn(TyperCommand):
    """Leaves the arguments as they were typed. Typer would drop a `--`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        super().parse_args(ctx, args if len(args) == 1 and args[0] in HELP_OPTIONS else [])
        ctx.args = args
        return args


def _print_version(wanted: bool) -> None:
    if wanted:
        checkout = provenance.commit()
        print(f"fslab {__version__} (commit {checkout})" if checkout else f"fslab {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """The options that come before a command."""


@app.command(cls=_PassesArgumentsOn, options_metavar="[RULE]... [OPTIONS]")
def run(context: typer.Context) -> None:
    """Measure, and build results/paper.pdf in this folder.

    Give settings with --config KEY=VALUE... and --configfile FILE... All other arguments go to Snakemake.
    """
    command, variables = snakemake_command(context.args)
    environment.make_tools_home()
    os.execve(command[0], command, variables)


@app.command(cls=_TakesSettings)
def doctor(
    settings: Settings = None,
    _: ConfigFlag = False,
    configfile: ConfigFile = None,
    probe: Annotated[bool, typer.Option("--probe", help="Try each kind of volume for real.")] = False,
) -> None:
    """Say what can run on the target, what cannot and why, and the time and space that it takes."""
    if not examining.examine(config.load(*layers(configfile or [], settings or [])), probe):
        raise typer.Exit(1)


app.command()(zfs)
app.command()(scan)


@app.command()
def report(
    runs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RUN]...", help="current (the default), a kept run's name, or a run's folder."
        ),
    ] = None,
    whole: Annotated[bool, typer.Option("--all", help="Also print every table, claim and gap.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print all of it as JSON, for scripts.")] = False,
) -> None:
    """Print a run's answers and advice. Given two runs, print what changed between them."""
    # This loads pandas, which most commands do without.
    from fslab.commands import report as reporting

    print(reporting.report(runs or [], as_json, whole))


@app.command(cls=_TakesSettings)
def remeasure(
    settings: Settings = None,
    _: ConfigFlag = False,
    configfile: ConfigFile = None,
    only: Annotated[
        list[str] | None, typer.Option("--only", help="A reference run; may be repeated.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only list what would run.")] = False,
) -> None:
    """Measure all reference runs again, and build the article from them, in results/reference.

    It takes hours. Settings such as scratch and sudo apply to every run.
    """
    from fslab.commands.remeasure import measure_again

    measure_again(only or [], configfile or [], settings or [], dry_run)


@app.command()
def keep(name: Annotated[str, typer.Argument(help="Letters, digits, dots and hyphens.")]) -> None:
    """Copy the last run into data/runs/NAME, so that every later paper reports it."""
    # This loads pandas, which the other commands do without.
    from fslab.commands.keep import keep_last_run

    print(f"Kept the run as {keep_last_run(Path('data/runs'), name)}.")


@app.command(cls=_TakesSettings)
def clean(settings: Settings = None, _: ConfigFlag = False, configfile: ConfigFile = None) -> None:
    """Remove what an interrupted run left on the target. By default that is the last run's target."""
    cleaning.clean(
        config.load(cleaning.last_settings(), *layers(configfile or [], settings or []), {"labels": []})
    )


def main() -> None:
    environment.clean()
    if not environment.in_utf8():
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-m", "fslab", *sys.argv[1:]])
    with guarded():
        app(prog_name="fslab")
