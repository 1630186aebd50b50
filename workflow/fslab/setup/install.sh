# install.sh [--allow-upgrades] PACKAGE...
# Add Debian packages, as root, and leave alone what the machine already has. Exits 1 if any is left out.
# apt's output goes to stdout, and what the user must know to stderr.
set -u
export LC_ALL=C DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1

upgrades=refused
[ "$1" != --allow-upgrades ] || { upgrades=allowed && shift; }

# A second set-up waits here. apt does not use this lock, and it ends with the process.
exec 9</var/lib/dpkg
flock 9

install() { apt-get install --no-install-recommends --no-upgrade "$@"; }

# Print what installing these packages would do besides adding packages.
harm() {
    plan=$(install --simulate "$@" 2>&1) || { echo "apt cannot install it" && return; }
    printf '%s\n' "$plan" | awk -v upgrades=$upgrades '
        function found(verb) { printf "%s%s %s", (count++ ? ", " : "apt would "), verb, $2 }
        $1 == "Remv" || $1 == "Purg" { found("remove") }
        $1 == "Inst" { unpacked[$2] = 1; if ($3 ~ /^\[/ && upgrades == "refused") found("upgrade") }
        $1 == "Conf" && !unpacked[$2] { found("configure the half-installed") }'
}

apt-get update -qq
status=0
# Package names have no spaces, so a list of them is split into words on purpose.
chosen=$*
if [ -n "$(harm $chosen)" ]; then
    chosen=
    for package; do
        why=$(harm $chosen "$package")
        if [ -z "$why" ]; then
            chosen="$chosen $package"
        else
            echo "Not installing $package: $why. To decide for yourself, run: apt-get install $package" >&2
            status=1
        fi
    done
fi
[ -n "$chosen" ] || exit $status

# Debian enables a new daemon. These must run only when fslab starts them.
services=$(install --simulate $chosen |
    sed -n 's/^Inst zfs-fuse (.*/zfs-fuse/p; s/^Inst openssh-server (.*/ssh/p; s/^Inst dovecot-core (.*/dovecot/p')
idle=$(mktemp -d) || exit
finish() {
    for service in $services; do
        [ ! -e "/etc/init.d/$service" ] || update-rc.d "$service" disable
    done
    rm -rf "$idle"
}
trap finish EXIT
trap 'exit 130' HUP INT TERM

# The packages' own scripts would start daemons and rewrite the boot image. For this one call of apt, those
# commands do nothing. A policy-rc.d would hold for the whole machine, and would stay after a kill.
for command in invoke-rc.d deb-systemd-invoke update-initramfs; do
    ln -s /bin/true "$idle/$command"
done
install -y -qq --no-remove -o "DPkg::Path=$idle:/usr/sbin:/usr/bin:/sbin:/bin" -o DPkg::Lock::Timeout=300 \
    -o DPkg::Options::=--force-confold $chosen 9<&- 2>&1 || { status=1 && echo "apt failed." >&2; }
exit $status
