# cc.sh REAL-CC SYSTEM ARGUMENT...: build a Mac's or FreeBSD's program so that it runs on Linux.
compiler=$1 system=$2 here=${0%/*}/native
shift 2
case $1 in
-dumpmachine) echo "pretended-$system" && exit ;;
--version) echo "clang version 17.0.0 (stand-in)" && exit ;;
esac
for word; do
    shift
    case $word in
    */lib/os_"$system".c) word=$here/os.c ;;
    */decmpfs/attribute_darwin.c) set -- "$@" "$here/attribute.c" && word=-lz ;;
    */lib/fail_darwin.c) ;;
    */walk/bulk_darwin.c) set -- "$@" "$here/getattrlistbulk.c" ;;
    *_"$system".c) [ -f "${word%_*}_linux.c" ] && word=${word%_*}_linux.c || word=${word%_*}_other.c ;;
    -O2) word=-O1 ;;
    esac
    set -- "$@" "$word"
done
exec "$compiler" -D_GNU_SOURCE "-DPRETENDED_$system" -I "$here" "$@" -ldl
