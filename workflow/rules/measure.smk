# The measuring jobs, and the run that they add up to. All are local: no executor may move them.


def is_untimed(wildcards):
    return bool(session.job(wildcards).job)


rule measure:
    input:
        units=unit_records,
        assembled="results/run/run.json" if session.config.measure else [],
    log:
        "logs/measure.log",
    localrule: True
    shell:
        JOB + " gaps {input.units:q}"


# A timed unit, or one untimed job of a unit. It has no inputs, since its key stands for all that it depends on.
rule unit:
    output:
        record="results/units/{study}/{key}/unit.json",
        rows="results/units/{study}/{key}/rows.json",
    log:
        "logs/units/{study}/{key}.log",
    # The longest untimed jobs start first, so that none is left to run by itself at the end.
    priority: lambda wildcards: round(session.job(wildcards).seconds) if is_untimed(wildcards) else 0
    localrule: True
    threads: lambda wildcards: 1 if is_untimed(wildcards) else workflow.cores
    resources:
        slots=lambda wildcards: 1 if is_untimed(wildcards) else scheduling.SLOTS,
        mem_mb=lambda wildcards: scheduling.megabytes(session.job(wildcards).memory_bytes),
        disk_mb=lambda wildcards: scheduling.megabytes(session.job(wildcards).scratch_bytes),
    shell:
        JOB + " measure {wildcards.study:q} {wildcards.key:q}"


# With measure=false no rule makes the run, so Snakemake leaves the last one as it is.
if session.config.measure:

    rule assemble:
        input:
            unit_records,
        output:
            "results/run/run.json",
        log:
            "logs/assemble.log",
        localrule: True
        params:
            scale=session.config.scale,
        shell:
            JOB + " assemble {input:q}"
