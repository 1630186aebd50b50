# Notebooks turn runs into figures, tables, values and verdicts.

RUNS = [path for folder in kept_runs().values() for path in project_files(folder, "*.*")]
if session.has_current_run:
    RUNS.append("results/run/run.json")

ANALYSIS = project_files(PACKAGE / "analysis", "*.py") + project_files(ROOT / "data" / "published", "*.yaml")
ANALYSIS.append(ROOT / "paper" / "runs.yaml")
ANALYSIS += project_files(PACKAGE / "diskmodel", "*.py") + project_files(ROOT / "native" / "model", "*.[ch]")


def notebook(name):
    """A copy in the working folder comes first, so that users of an installed package can edit one."""
    own = Path("notebooks") / f"{name}.ipynb"
    return str(own if own.exists() else ROOT / own)


rule analyse:
    input:
        source=lambda wildcards: notebook(wildcards.study),
        runs=RUNS,
        code=ANALYSIS,
    output:
        executed=report(
            "results/notebooks/{study}.ipynb", caption="../report/notebook.rst", category="{study}"
        ),
        macros="results/analysis/{study}/values.tex",
        claims="results/analysis/{study}/claims.csv",
        export="results/analysis/{study}/export.json",
        figures=report(
            directory("results/figures/{study}"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="{study}",
            labels={"figure": "{figure}"},
        ),
    log:
        "logs/analyse/{study}.log",
    localrule: True
    params:
        article=session.config.article,
    shell:
        JOB + " notebook {input.source:q}"


rule summarise:
    input:
        source=notebook("summary"),
        claims=expand("results/analysis/{study}/claims.csv", study=SELECTED),
        runs=RUNS,
        code=ANALYSIS,
    output:
        executed=report(
            "results/notebooks/summary.ipynb", caption="../report/notebook.rst", category="summary"
        ),
        figures=directory("results/figures/summary"),
        macros="results/analysis/summary/values.tex",
        claims=report("results/claims.csv", caption="../report/claims.rst", category="summary"),
    log:
        "logs/summarise.log",
    localrule: True
    shell:
        JOB + " notebook {input.source:q} {input.claims:q}"


# `snakemake --report` lists a folder's files only if the folder is some rule's whole output.
rule tables:
    input:
        "results/run/run.json",
    output:
        report(
            directory("results/tables"),
            patterns=["{table}.csv"],
            caption="../report/table.rst",
            category="your run",
            labels={"table": "{table}"},
        ),
    log:
        "logs/tables.log",
    localrule: True
    shell:
        "mkdir -p {output:q} && find results/run -name '*.csv' -exec cp {{}} {output:q} ';' 2>{log:q}"
