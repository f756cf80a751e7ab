#!/usr/bin/env bash
# Stands in for rustdoc under `cargo test --doc`, and writes a crate's documentation instead of
# running its doctests. Cargo passes the libraries that the tests link, so nothing is compiled again.
set -euo pipefail

# Cargo also passes the crate itself and its dev-dependencies, which the docs must not link to.
dependencies=$(cargo tree --package "$CARGO_PKG_NAME" --all-features --edges normal --depth 1 \
    --prefix none --format '{lib}' | tail -n +2)
arguments=()
while (($#)); do
    case $1 in
    --test) ;;
    --extern)
        # A dependency may be renamed, so its file names it.
        file=${2##*/lib}
        if grep -qx "${file%-*}" <<<"$dependencies"; then arguments+=("$1" "$2"); fi
        shift
        ;;
    *) arguments+=("$1") ;;
    esac
    shift
done
exec rustdoc "${arguments[@]}" --deny warnings --out-dir "$CARGO_TARGET_DIR/doc"
