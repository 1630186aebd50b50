# The Python environment. Sourced by ./run, which sets $root, $cache, say() and die().
# An environment is named after the list of packages that makes it, so checkouts with one list share it.
# Their own code comes through PYTHONPATH.

first_of() {
    for candidate; do
        command -v "$candidate" && return
    done
    return 1
}

find_python() {
    candidates='python3.12 python3.13 python3.11 python3'
    # FreeBSD's packages are built for the one release that its python3 is.
    [ "$(uname -s)" != FreeBSD ] || candidates="python3 $candidates"
    for candidate in $candidates; do
        "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo "$candidate" && return
    done
    return 1
}

# The lines of a file in locks/, or none if the newest versions are wanted.
locked() {
    [ "${FSLAB_UNPINNED:-}" = 1 ] || sed '/^#/d' "$root/locks/$1.txt"
}

# environment.yml with the locked versions added. Builds and low-level libraries differ between platforms,
# so all but Linux on x86-64 get only the versions of the packages that are marked portable.
conda_list() {
    case $(uname -sm) in
    "Linux x86_64") pins='s/ portable$//; p' ;;
    *) pins='s/=[^=]* portable$//p' ;;
    esac
    sed '/^ *#/d' "$root/environment.yml" | while IFS= read -r line; do
        printf '%s\n' "$line"
        case $line in
        dependencies:) locked conda | sed -n "$pins" | sed 's/^/  - /' ;;
        "  - pip:") locked conda-pip | sed 's/^/      - /' ;;
        esac
    done
}

# pip_install PREFIX ARGS. The user's pip settings hold, for their mirrors, proxies and certificates, except
# those that say where to install, or that would leave something out.
pip_install() {
    prefix=$1 && shift
    PIP_REQUIRE_VIRTUALENV=0 PIP_REQUIRE_HASHES=0 PIP_NO_DEPS=0 PIP_DRY_RUN=0 PIP_ROOT_USER_ACTION=ignore \
        "$prefix/bin/python" -m pip install --quiet --no-user --target= --prefix="$prefix" --root=/ "$@"
}

# make_with_conda PREFIX
make_with_conda() {
    say "Making the environment with ${tool##*/}. This takes a minute or two, once."
    # Conda writes a temporary file beside the list, and the checkout may be read-only.
    printf '%s\n' "$list" | sed '/^  - pip:/,$d' >"${1%/*}/environment.yml"
    printf '%s\n' "$list" | sed '1,/^  - pip:/d; s/^ *- //' >"${1%/*}/requirements.txt"
    case $tool in
    *micromamba) "$tool" create --yes --prefix "$1" --file "${1%/*}/environment.yml" ;;
    *) CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" env create --prefix "$1" --file "${1%/*}/environment.yml" ;;
    esac >"${1%/*}/log" 2>&1 || { tail -n 30 "${1%/*}/log" && return 1; }
    pip_install "$1" --requirement "${1%/*}/requirements.txt"
}

# make_with_pip PREFIX
make_with_pip() {
    say "Making the environment with $tool and pip. This takes a few minutes, once."
    # PyPI has no FreeBSD builds of SciPy and its like, so there the system's packages are used.
    system_packages=
    [ "$(uname -s)" != FreeBSD ] || system_packages=--system-site-packages
    "$tool" -m venv $system_packages "$1" || return
    printf '%s\n' "$list" | sed '/^# Constraints/,$d' >"$1/requirements.txt"
    printf '%s\n' "$list" | sed '1,/^# Constraints/d' >"$1/constraints.txt"
    pip_install "$1" --requirement "$1/requirements.txt" --constraint "$1/constraints.txt"
}

# Micromamba must write in the home folder, so a read-only one gives way to another with the same settings.
borrow_home() {
    mkdir -p "$cache/home/installers" || exit
    for settings in .condarc .mambarc .config .pip .netrc; do
        [ ! -e "${HOME:-}/$settings" ] || ln -sfn "$HOME/$settings" "$cache/home/installers/$settings"
    done
    export HOME="$cache/home/installers"
    export XDG_CACHE_HOME="$HOME/.cache" MAMBA_ROOT_PREFIX="$HOME/mamba" CONDA_PKGS_DIRS="$HOME/packages"
}

# Each set-up works in a folder of its own, and the first to finish links to it. So none needs a lock, and
# none sees a half-made environment.
make_environment() (
    folder=$(mktemp -d "$link.XXXXXX") && chmod a+rx "$folder" || exit
    trap '[ "$(readlink "$link")" = "${folder##*/}/env" ] || rm -rf "$folder"' EXIT
    trap 'exit 130' HUP INT TERM
    [ -w "${HOME:-}" ] || borrow_home
    "$make" "$folder/env" || exit
    printf '#!/bin/sh\nexec "$(dirname "$0")/python" -m fslab "$@"\n' >"$folder/env/bin/fslab"
    chmod +x "$folder/env/bin/fslab" || exit
    is_ready "$folder/env" || { say "The installer did not put Snakemake into the environment." && exit 1; }
    if [ -L "$link" ] && ! is_ready "$link"; then
        rm -f "$link"
    fi
    ln -sn "${folder##*/}/env" "$link" 2>/dev/null || is_ready "$link"
)

# is_ready PREFIX
is_ready() {
    [ -x "$1/bin/fslab" ] &&
        "$1/bin/python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("snakemake"))' 2>/dev/null
}

python_environment() {
    # Python must start before it can clean the rest, and pip must not take the user's packages for ours.
    for name in $(set | LC_ALL=C sed -n 's/^\(PYTHON[A-Z0-9_]*\)=.*/\1/p'); do
        case $name in PYTHONDONTWRITEBYTECODE | PYTHONPYCACHEPREFIX) ;; *) unset "$name" ;; esac
    done
    export PYTHONNOUSERSITE=1 PYTHONUTF8=1
    if tool=$(first_of micromamba mamba conda); then
        make=make_with_conda list=$(conda_list)
    elif tool=$(find_python); then
        make=make_with_pip list=$(locked venv | "$tool" "$root/scripts/venv_list.py")
    else
        die "There is no micromamba, mamba or conda here, and no Python 3.11 or later.
Install one of them (on a Mac: brew install micromamba), and run again."
    fi
    link=$cache/environment-$(printf '%s\n' "$(uname -sm)" "$list" | cksum | cut -d' ' -f1)
    is_ready "$link" || make_environment >&2 </dev/null || die "Could not make the environment: the cause is above.
It needs the network once. If a locked version does not exist for this platform, set FSLAB_UNPINNED=1."
    PATH=$(cd -P "$link" && pwd -P)/bin:$PATH
    export PATH PYTHONPATH="$root/workflow"
    cleaning=$(python -m fslab.runtime.environment)
    eval "$cleaning"
}
