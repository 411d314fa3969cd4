# shellcheck shell=sh
# What the MPI tests share. It skips the test if configure found no Open MPI.
set -eu

if [ -z "${MPIRUN-}" ]; then
    echo "Skipped: kops_mpi.h is tested only in a native build with Open MPI installed."
    exit 77
fi

# on_ranks COUNT PROGRAM: on this node alone, over shared memory and loopback. A hang is a failure.
# BIND_TO may name what each rank is bound to.
# Open MPI keeps memory to the end, which LeakSanitizer would report.
on_ranks() {
    ASAN_OPTIONS=detect_leaks=0 $MPIRUN --allow-run-as-root --oversubscribe \
        --bind-to "${BIND_TO-none}" \
        --timeout 240 --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \
        --mca plm_rsh_agent false --mca mpi_yield_when_idle 1 -n "$@" </dev/null
}
