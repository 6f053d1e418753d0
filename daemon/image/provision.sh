#!/bin/sh
# Turns Debian with Node into the turn image. Each step installs only what is missing, so on a
# base that was provisioned on the host the script needs no network and merely checks the result.
set -eu
export DEBIAN_FRONTEND=noninteractive HOME=/root

GH_VERSION=2.102.0
HARNESSES="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @earendil-works/pi-coding-agent@1.11.0"
# libnss-unknown gives every uid a passwd entry, without which ssh refuses to start.
PACKAGES="ca-certificates curl git iproute2 jq libnss-unknown openssh-client patch procps ripgrep tar"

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

# Codex runs commands in a login shell, which keeps /usr/local/bin on PATH and little else.
if ! command -v claude >/dev/null; then
  npm install --global --prefix /usr/local --no-audit --no-fund $HARNESSES
  rm -rf /root/.npm
fi

# A checkout belongs to the daemon's user, who need not be the container's.
git config --system --replace-all safe.directory '*'

for tool in git gh node claude codex pi; do "$tool" --version; done
rm -rf /root/.claude* /root/.codex /root/.pi /root/.local /tmp/node-compile-cache
