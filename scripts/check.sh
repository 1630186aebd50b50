# Every check, inside the environment. `./run test` calls this.
set -eu
cd "$(dirname "$0")/.."
# Starting a pool of threads in each Python process costs more than the tests' small arrays gain from it.
export OPENBLAS_NUM_THREADS=1
# Many containers set this, and each of the tests' Python processes would then compile the package again.
unset PYTHONDONTWRITEBYTECODE

if [ $# -gt 0 ] && [ "$*" != --quick ]; then
    exec python -m pytest "$@"
fi

ruff check .
ruff format --check .
lint-imports --no-cache
snakefmt --check Snakefile workflow/rules

mypy &
status=0
if [ $# -gt 0 ]; then
    # Many of these tests wait for a disk or a daemon, so two cores take three workers.
    python -m pytest --numprocesses 3 --dist loadgroup -m 'not guest and not pipeline' || status=$?
else
    COVERAGE_CORE=sysmon python -m pytest --numprocesses 2 --dist loadgroup --durations 40 \
        --cov fslab.volumes --cov-report term || status=$?
fi
wait $!
exit $status
