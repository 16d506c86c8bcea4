# Shared by the other scripts, which source it. Downloads and virtual
# environments go to target/tools, so `cargo clean` removes them.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=$PWD/target/tools
mkdir -p "$tools"

ATR_VERSION=4.0.0
ATR_COMMIT=54d3e13e94f8980d7b36f9d79511b26174954dfc
ATR_INTEGRITY=sha512-LMc1Sy+PZUM37CG7BX6FbluQOkLPeP1AaLbDxKsftMVdOC7WxBqL0gaUg7IY/bELuANsWGM96grNjilA0KhO8A==

# Fetches the pinned npm package, checks it, and unpacks it as $tools/atr.
fetch_atr() {
    local name=agent-threat-rules
    local archive=$tools/$name-$ATR_VERSION.tgz found
    [ -f "$archive" ] ||
        npm pack --silent --pack-destination "$tools" "$name@$ATR_VERSION" >/dev/null
    found=sha512-$(openssl dgst -sha512 -binary "$archive" | openssl base64 -A)
    if [ "$found" != "$ATR_INTEGRITY" ]; then
        echo "error: $archive has integrity $found, not the pinned one; delete it and try again" >&2
        return 1
    fi
    rm -rf "$tools/atr"
    mkdir "$tools/atr"
    tar -xzf "$archive" -C "$tools/atr" --strip-components 1
}

# add_packages VENV ARGUMENT...: pip's own resolver does not finish on
# TextAttack's dependencies, so uv installs them.
add_packages() {
    local uv=$tools/uv/bin/uv dir=$1
    shift
    if [ ! -x "$uv" ]; then
        python3 -m venv --clear "$tools/uv"
        "$tools/uv/bin/pip" install --quiet --disable-pip-version-check uv
    fi
    "$uv" pip install --quiet --python "$dir/bin/python" "$@"
}

# venv NAME PACKAGE...: makes $tools/NAME, unless it has these already.
venv() {
    local dir=$tools/$1
    shift
    [ "$(cat "$dir/wanted" 2>/dev/null)" = "$*" ] && return
    python3 -m venv --clear "$dir"
    add_packages "$dir" "$@"
    echo "$*" >"$dir/wanted"
}

# enter_venv NAME REQUIREMENTS: makes and activates $tools/NAME.
enter_venv() {
    local packages
    mapfile -t packages < <(grep -v '^#' "$2")
    venv "$1" "${packages[@]}"
    export VIRTUAL_ENV=$tools/$1 PATH=$tools/$1/bin:$PATH
}

# Builds the command and the Python package, for pytest.
build_for_python() {
    cargo build --quiet --locked
    maturin develop --quiet --skip-install
    export SLIPGAUGE=target/debug/slipgauge PYTHONPATH=$PWD/python
}
