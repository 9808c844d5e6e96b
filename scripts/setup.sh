# shellcheck shell=bash
# Sourced by the other scripts. Each `need_` function installs one thing if it is missing, and says why.
# macOS ships bash 3.2, so nothing here may use later features.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tapwright
target=$(cd "$root" && mkdir -p "${CARGO_TARGET_DIR:-target}" && cd "${CARGO_TARGET_DIR:-target}" && pwd)
readonly root cache target

say() { printf '==> %s\n' "$*" >&2; }
fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}
has() { command -v "$1" >/dev/null; }
on_macos() { [[ $OSTYPE == darwin* ]]; }
# at_least HAVE WANT, for dotted versions
at_least() { printf '%s\n' "$2" "$1" | sort -C -t . -k 1,1n -k 2,2n; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    has sudo || fail "sudo is missing. Run this as root and try again: $*"
    sudo "$@"
  fi
}

# install_packages WHY "DEBIAN PACKAGES" "HOMEBREW PACKAGES"
install_packages() {
  local packages
  if on_macos; then
    has brew || fail "$3 is needed $1, and Homebrew is missing. Install it from https://brew.sh and try again."
    say "Installing $3, $1"
    read -ra packages <<<"$3"
    brew install "${packages[@]}" >&2
  else
    has apt-get || fail "$2 is needed $1. Install it with your package manager and try again."
    say "Installing $2, $1"
    read -ra packages <<<"$2"
    [[ ${apt_is_updated:-} ]] || as_root apt-get update -qq >&2
    apt_is_updated=yes
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >&2
  fi
}

# Like `exec`, but this script outlives the command, to run its EXIT trap. A signal to the script ends both.
run_to_the_end() {
  local status=0
  "$@" &
  local command=$!
  # shellcheck disable=SC2064
  trap "kill $command 2>/dev/null || true" INT TERM HUP
  # A signal cuts `wait` short, before the command has finished ending.
  while kill -0 "$command" 2>/dev/null; do wait "$command" && status=0 || status=$?; done
  return "$status"
}

# download URL FILE
download() {
  has curl || install_packages "to download $1" "curl ca-certificates" curl
  mkdir -p "$(dirname "$2")"
  curl --proto '=https' --fail --location --silent --show-error --output "$2.part" "$1" && mv "$2.part" "$2"
}

need_rust() {
  local wanted version
  if on_macos; then
    xcode-select -p >/dev/null || fail "A C compiler is needed to build SQLite. Run: xcode-select --install"
  elif ! has cc || ! has make; then
    install_packages "to link Rust programs and build SQLite" build-essential ""
  fi
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
  has rustup || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  version=$(rustc --version 2>/dev/null | cut -d ' ' -f 2) || true
  at_least "${version:-0}" "$wanted" && return
  if ! has rustup; then
    say "Installing rustup and Rust $wanted, to build Tapwright (your shell's profile is left alone)"
    download https://sh.rustup.rs "$cache/rustup.sh" || fail "Install Rust $wanted from https://rustup.rs and try again."
    sh "$cache/rustup.sh" -y --no-modify-path --profile minimal --default-toolchain "$wanted" >&2
  elif ! rustup run "$wanted" rustc --version >/dev/null 2>&1; then
    say "Installing Rust $wanted beside your default toolchain, to build Tapwright"
    rustup toolchain install --profile minimal "$wanted" >&2
  fi
  export RUSTUP_TOOLCHAIN=$wanted
}

# Prints the first browser that can be driven. A snap cannot: it may not open the hidden folder that holds the
# profiles. On Ubuntu, `chromium-browser` is a script that starts the snap.
find_browser() {
  local name path
  for name in chromium chromium-browser google-chrome-stable google-chrome \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" \
    /Applications/Chromium.app/Contents/MacOS/Chromium; do
    path=$(command -v "$name") || continue
    if [[ $path != /snap/* ]] && ! grep -qI /snap/bin "$path"; then
      echo "$path"
      return
    fi
  done
  return 1
}

need_browser() {
  local package
  if [[ ${TAPWRIGHT_CHROMIUM:-} ]] || find_browser >/dev/null; then
    return
  elif grep -qsE '^ID(_LIKE)?=.*ubuntu' /etc/os-release; then
    package=google-chrome-stable_current_$(dpkg --print-architecture).deb
    say "Downloading Google Chrome: Ubuntu's Chromium is a snap, which may not open Tapwright's profiles"
    download "https://dl.google.com/linux/direct/$package" "$cache/$package" ||
      fail "Install a Chromium or Chrome that is not a snap, and name it with --chromium PATH."
    (cd "$cache" && install_packages "the browser that agents work" "./$package" "" && rm "$package")
  else
    install_packages "the browser that agents work" "chromium chromium-sandbox fonts-liberation" google-chrome
  fi
}

need_adb() { has adb || install_packages "to reach Android phones" adb android-platform-tools; }

need_pip() { python3 -m pip --version >/dev/null 2>&1 || install_packages "$1" python3-pip python; }

need_ps() { has ps || install_packages "to find the processes that a test started" procps ""; }

# need_python_packages NAME WHY PIP_ARGUMENTS...: a virtual environment at $cache/NAME
need_python_packages() {
  local home=$cache/$1 why=$2
  shift 2
  [[ $(cat "$home/wanted" 2>/dev/null) == "$*" ]] && "$home/bin/python" -c '' && return
  python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
    install_packages "$why" "python3 python3-venv" python
  say "Installing $* into $home, $why"
  python3 -m venv --clear "$home"
  "$home/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
  echo "$*" >"$home/wanted"
}

# need_conda_package PROGRAM SPEC WHY: puts PROGRAM on PATH, for what Debian and Ubuntu lack
need_conda_package() {
  local home=$cache/$1 micromamba platform
  if [[ ! -x $home/bin/$1 ]]; then
    micromamba=$(command -v micromamba) || micromamba=$cache/micromamba
    if [[ ! -x $micromamba ]]; then
      say "Downloading micromamba into $cache, to install $2"
      platform=linux-$(uname -m | sed 's/x86_64/64/')
      download "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform" \
        "$micromamba" || fail "Install micromamba (https://mamba.readthedocs.io) or $1, and try again."
      chmod +x "$micromamba"
    fi
    say "Installing $2 from conda-forge into $home, $3"
    "$micromamba" create --yes --quiet --root-prefix "$cache/conda" --prefix "$home" \
      --override-channels --channel conda-forge "$2" >&2
  fi
  PATH=$home/bin:$PATH
}

need_node() {
  local version why="to run the tests and trials"
  version=$(node --version 2>/dev/null) || version=v0
  at_least "${version#v}" 20.19 && has npm && return
  if on_macos; then install_packages "$why" "" node; else need_conda_package node nodejs=24 "$why"; fi
}

# Sets TRIALS_NODE_24, and leaves the Node on PATH alone.
need_node_24() {
  local version why="for the MCP conformance suite and the MCP bench's peers"
  version=$(node --version)
  if at_least "${version#v}" 24.0; then
    TRIALS_NODE_24=$(command -v node)
  elif on_macos; then
    brew list node@24 >/dev/null 2>&1 || install_packages "$why" "" node@24
    TRIALS_NODE_24=$(brew --prefix node@24)/bin/node
  else
    (need_conda_package node nodejs=24 "$why")
    TRIALS_NODE_24=$cache/node/bin/node
  fi
  export TRIALS_NODE_24
}

need_mcp_bench_tools() {
  need_node_24
  has wrk || install_packages "to put MCP servers under load" wrk wrk
}

# need_npm_packages FOLDER
need_npm_packages() {
  need_node
  [[ $1/node_modules/.package-lock.json -nt $1/package-lock.json ]] && return
  say "Installing the npm packages of $1"
  (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel error >&2)
}

# build_release PACKAGE...: sets TAPWRIGHT_BIN to an optimised build of this checkout, unless it is set already
build_release() {
  local package
  [[ ${TAPWRIGHT_BIN:-} ]] && return
  need_rust
  # One at a time, so that a test program's features never reach the product.
  for package; do
    say "Building $package (the first build takes several minutes)"
    (cd "$root" && cargo build --release --locked --package "$package")
  done
  export TAPWRIGHT_BIN=$target/release/tapwright
}

# What the bench and the trials run on.
need_trial_tools() {
  need_npm_packages "$root"
  need_ps
  need_browser
  TAPWRIGHT_CHROMIUM=${TAPWRIGHT_CHROMIUM:-$(find_browser)}
  export TAPWRIGHT_CHROMIUM
}
