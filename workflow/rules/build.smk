# The C programs, for this machine. A remote target builds its own when it is first measured.

# Above any measuring job, so that no program is replaced while one uses it.
FIRST = 10**9


rule native:
    input:
        PROGRAMS,


rule program:
    input:
        lambda wildcards: [str(path) for path in native.sources(wildcards.program, SYSTEM)],
    output:
        "build/bin/{program,fs-[a-z-]+}",
    log:
        "logs/build/{program}.log",
    priority: FIRST
    localrule: True
    resources:
        slots=1,
    shell:
        JOB + " build {wildcards.program:q}"
