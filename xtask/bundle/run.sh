#!/usr/bin/env bash
# `dist/run`: runs a bundle on a GPU host that has no Rust.
set -euo pipefail
shopt -s nullglob

usage() {
    cat >&2 <<'TEXT'
usage: dist/run test [SUITE] [OPTION...]       the test suites on the GPU, one process for each suite
       dist/run each [FILTER] [OPTION...]      the same tests, one process for each test
       dist/run sanitize [FILTER] [OPTION...]  the `smoke` tests, under compute-sanitizer
       dist/run study [FILTER] [OPTION...]     the long `study` tests
       dist/run bench [ROW...] [--json FILE]   the benchmark rows; --help lists more options
       dist/run cairo [ROW...] [--json FILE]   Cairo's benchmark rows, if its suite is bundled
       dist/run cli ARG...                     limbwise
       dist/run compile                        only compile the kernels that the bundle lacks
       dist/run export-kernels FILE.tar.xz     save the kernels for `cargo xtask bundle --kernels`
A FILTER is a suite's name or a part of a test's path. `test` runs as `each` if it is given the latter.
Each OPTION goes to `cargo nextest run`.
TEXT
    exit 2
}

command=${1:-}
shift || usage
export LIMBWISE_CACHE=${LIMBWISE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/limbwise-bundle}
case $command in
test | each | sanitize | study | bench | cairo | cli | compile) ;;
export-kernels)
    (($# == 1)) || usage
    find "$LIMBWISE_CACHE" -name '*.cubin' -newermt @0 -size +0 -printf '%f\n' |
        tar --create --use-compress-program='xz -T1 -3' --file "$1" -C "$LIMBWISE_CACHE" --files-from -
    exit
    ;;
*) usage ;;
esac

dist=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar --extract --no-same-owner --file "$dist/payload.tar.xz" --directory "$work"

export LIMBWISE_TEST_DEVICE=cuda LIMBWISE_CLI=$work/bin/limbwise LIMBWISE_PEERS=$work/peers
export LIMBWISE_BENCH=$work/bin/limbwise-bench LIMBWISE_CIRCUITS=$work/circuits LIMBWISE_PROOFS=$work/proofs
export LIMBWISE_QUEUE_SERVER=$work/bin/queue-server LIMBWISE_CAIRO=$work/bin/limbwise-cairo
# The icicle suite links to the CUDA runtime.
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/cuda/lib64
unset LIMBWISE_VECTORS
if [[ -d $work/vectors ]]; then export LIMBWISE_VECTORS=$work/vectors; fi

# Shipped cubins get time zero. The runtime updates the time of each entry that it reads, so
# `export-kernels` can leave out the stale ones.
(umask 077 && mkdir -p "$LIMBWISE_CACHE")
for cubin in "$work"/kernels/*; do
    if [[ ! -s $LIMBWISE_CACHE/${cubin##*/} ]]; then
        touch -d @0 "$cubin"
        install -p -m 600 "$cubin" "$LIMBWISE_CACHE"
    fi
done

if [[ $command == cli ]]; then
    "$LIMBWISE_CLI" "$@"
    exit
fi

echo "commit $(<"$dist/COMMIT")"
# This uses all cores, whereas tests would wait for each other's programs. A program that does not
# compile fails the run, but only after the tests have had their turn.
status=0
"$work/bin/limbwise-kernels" --precompile --native || status=$?

run_tests() {
    local filter=() profile=$command
    if [[ -f $work/tests/${1:-} ]]; then
        filter=(-E "binary(=$1)")
        shift
    elif [[ $profile == test && -n ${1:-} && $1 != -* ]]; then
        profile=each
    fi
    export LIMBWISE_LOGS=$dist/logs/$profile
    rm -rf "$LIMBWISE_LOGS"
    mkdir -p "$LIMBWISE_LOGS" "$LIMBWISE_PROOFS"
    ln -s "$dist/logs" "$work/logs"
    # Under `timeout`, wait for nextest to report how far the run came.
    trap : TERM
    "$work/bin/cargo-nextest" nextest run --profile "$profile" --run-ignored all \
        --cargo-metadata "$work/cargo.json" --binaries-metadata "$work/binaries.json" \
        --workspace-remap "$work" --target-dir-remap "$work" "${filter[@]}" "$@"
}

case $command in
bench) "$LIMBWISE_BENCH" "$@" || status=$? ;;
cairo) "$work/bin/cairo-rows" "$@" || status=$? ;;
sanitize | study) run_tests "$@" || status=$? ;;
test | each)
    run_tests "$@" || status=$?
    logs=("$LIMBWISE_LOGS"/*.log)
    if ((${#logs[@]})); then
        echo "The slowest tests, and the result of each suite, from $LIMBWISE_LOGS:"
        sed -n 's/^test \(.*\) \.\.\. .*<\(.*\)s>$/\2 s  \1/p' "${logs[@]}" | sort -n | tail -n 10
        grep -H '^test result' "${logs[@]}" | sed 's|^[^:]*/||' || true
    fi
    proved=("$work"/proofs/gpu-*)
    tar --create --gzip --file "$dist/proofs.tar.gz" --directory "$work/proofs" .
    echo "${#proved[@]} vectors proved on the GPU; for snarkjs: cargo xtask check-proofs dist/proofs.tar.gz"
    if [[ -f $work/tests/prover ]] && (($# == 0 && ${#proved[@]} == 0)); then status=1; fi
    ;;
esac
echo "$command: status $status after $SECONDS s"
exit "$status"
