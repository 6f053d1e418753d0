#!/bin/sh
# Turns Debian with Node into the turn image. Each step installs only what is missing, so on a
# base that was provisioned on the host the script needs no network and merely checks the result.
set -eu
export DEBIAN_FRONTEND=noninteractive HOME=/root

GH_VERSION=2.102.0
MICROMAMBA_VERSION=2.9.0-0
# libnss-unknown gives every uid a passwd entry, without which ssh refuses to start.
PACKAGES="bzip2 ca-certificates curl file g++ git git-lfs iproute2 jq less libnss-unknown make
  openssh-client patch pkg-config procps python-is-python3 python3 python3-venv ripgrep tar unzip
  xz-utils zip zstd"

# Before libnss-unknown, which makes every uid look taken.
if ! grep -q '^radial:' /etc/passwd; then
  if grep -q '^node:' /etc/passwd; then userdel --remove node; fi
  groupadd --gid 1000 radial
  useradd --uid 1000 --gid 1000 --shell /bin/bash --home-dir /home/radial radial
fi
install -d -o 1000 -g 1000 -m 1777 /home/radial

if ! dpkg -s $PACKAGES >/dev/null 2>&1; then
  apt-get update
  apt-get install -y --no-install-recommends $PACKAGES
  apt-get clean
  rm -rf /var/lib/apt/lists/*
fi

# Debian's own gh is too old for GitHub's current API.
if ! command -v gh >/dev/null; then
  release="gh_${GH_VERSION}_linux_$(dpkg --print-architecture)"
  curl -fsSL "https://github.com/cli/cli/releases/download/v$GH_VERSION/$release.tar.gz" |
    tar -xz -C /usr/local --strip-components=1 "$release/bin/gh"
fi

# It installs projects' toolchains, and whatever an agent adds.
if ! command -v micromamba >/dev/null; then
  platform="linux-$(uname -m | sed s/x86_64/64/)"
  curl -fsSL -o /usr/local/bin/micromamba \
    "https://github.com/mamba-org/micromamba-releases/releases/download/$MICROMAMBA_VERSION/micromamba-$platform"
  chmod 755 /usr/local/bin/micromamba
fi

# A checkout belongs to the daemon's user, who need not be the container's.
git config --system --replace-all safe.directory '*'

for tool in git git-lfs gh node cc make python3 micromamba npm; do "$tool" --version; done
rm -rf /root/.npm /root/.local /tmp/node-compile-cache
