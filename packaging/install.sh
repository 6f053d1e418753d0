#!/bin/sh
# Installs Radial on Linux or macOS, from a release or from the checkout that holds this script.
set -eu

# `deno task package --base-url URL` fills this in.
released_at=''
DENO_VERSION=2.9.6

usage() {
  cat <<END
usage: install.sh [--prefix DIRECTORY] [--base-url URL | --source]

  --prefix DIRECTORY  where bin, lib and share go (default: ~/.local, or /usr/local for root)
  --base-url URL      the https or file URL of the folder with a release's SHA256SUMS
  --source            build the checkout that this script is in
END
}

fail() {
  echo "install.sh: $1" >&2
  exit "${2:-1}"
}

platform() {
  case "$(uname -s) $(uname -m)" in
    "Linux x86_64") echo linux-x64 ;;
    "Linux aarch64" | "Linux arm64") echo linux-arm64 ;;
    # A shell under Rosetta reports x86_64, but the machine's containers are arm64.
    Darwin*) [ "$(sysctl -in hw.optional.arm64)" = 1 ] && echo darwin-arm64 || echo darwin-x64 ;;
    *) fail "this script has no build for $(uname -sm); on Windows, unpack the .zip" ;;
  esac
}

download() {
  curl --fail --silent --show-error --location --proto =https,file --proto-redir =https \
    --connect-timeout 30 --speed-time 60 --retry 2 --output "$work/$1" "${base_url%/}/$1" \
    2>"$work/error" || fail "cannot download ${base_url%/}/$1: $(tail -n 1 "$work/error")"
}

sha256() {
  if [ "$(uname -s)" = Darwin ]; then shasum -a 256; else sha256sum; fi | cut -d ' ' -f 1
}

fetch_release() {
  [ -n "$base_url" ] || fail "say where the release is with --base-url, or use --source" 2
  target=$(platform)
  download SHA256SUMS
  line=$(tr -d '\r' <"$work/SHA256SUMS" |
    grep -E -m 1 "^[0-9a-f]{64}  radial-[0-9A-Za-z.-]+-$target\\.tar\\.gz\$") ||
    fail "the release at $base_url has no archive for $target"
  archive=${line##* }
  download "$archive"
  [ "$(sha256 <"$work/$archive")" = "${line%% *}" ] ||
    fail "$archive does not match its checksum, so nothing was installed; try again"
  mkdir "$work/tree"
  tar -xzf "$work/$archive" -C "$work/tree" --no-same-owner
}

build_checkout() (
  cd "$(dirname "$0")/.."
  [ -f scripts/package.ts ] || fail "--source works only on packaging/install.sh in a checkout" 2
  if command -v deno >/dev/null; then set -- deno; else set -- npx -y "deno@$DENO_VERSION"; fi
  "$@" install --frozen --quiet
  "$@" task --quiet package --format folder --out "$work/tree" >/dev/null
)

# Every file is copied before any is renamed into place, so a full disk leaves the old version whole.
install_tree() {
  cd "$work"/tree/radial-*/
  version=$(bin/radial --version) || fail "radial does not start here; on Linux it needs glibc"
  mkdir -p "$prefix" || fail "cannot make $prefix; choose another --prefix"
  staging=$(mktemp -d "$prefix/.radial-XXXXXX") || fail "cannot write to $prefix; use --prefix"
  cp -R . "$staging"
  cd "$staging"
  find . -type d | while read -r path; do mkdir -p "$prefix/$path"; done
  find . -type f | while read -r path; do mv -f "$path" "$prefix/$path"; done
  echo "Installed $version in $prefix"
  case ":$PATH:" in
    *":$prefix/bin:"*) ;;
    *) echo "Add $prefix/bin to your PATH." ;;
  esac
}

main() {
  base_url=$released_at obtain=fetch_release staging=''
  if [ "$(id -u)" = 0 ]; then prefix=/usr/local; else prefix=$HOME/.local; fi
  while [ $# -gt 0 ]; do
    case $1 in
      --prefix | --base-url)
        [ -n "${2-}" ] || fail "$1 needs a value" 2
        if [ "$1" = --prefix ]; then prefix=$2; else base_url=$2; fi
        shift
        ;;
      --source) obtain=build_checkout ;;
      -h | --help) usage && return ;;
      *) fail "there is no option $1; see --help" 2 ;;
    esac
    shift
  done
  case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac

  umask 022
  work=$(mktemp -d)
  trap 'rm -rf "$work" "$staging"' EXIT
  trap 'exit 130' INT TERM
  "$obtain"
  install_tree
}

# Last, so that a download that was cut short does nothing.
main "$@"
