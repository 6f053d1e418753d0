#!/bin/sh
# Leaves base.tar in the current directory: the stand-in for node:24-bookworm-slim on a machine
# with no registry. An engine there seldom reaches package mirrors either, so provision.sh runs
# here, where the host's network does.
set -eu
umask 022
export PATH="$PATH:/usr/sbin:/sbin"
root="$PWD/root"

if ! command -v micromamba >/dev/null; then
  echo "micromamba, which supplies Node and gh, is not installed" >&2
  exit 1
fi
if ! command -v debootstrap >/dev/null; then
  apt-get update || true
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends debootstrap
fi

debootstrap --variant=minbase bookworm "$root" http://deb.debian.org/debian

micromamba create --quiet --yes --always-copy --override-channels --channel conda-forge \
  --prefix "$root/opt/conda" --relocate-prefix /opt/conda nodejs=24 gh=2.102.0 micromamba=2.9.0
for tool in node npm npx gh micromamba; do
  ln -s "/opt/conda/bin/$tool" "$root/usr/local/bin/$tool"
done

# The host's trust store and proxies serve the downloads, and stay out of the image.
mkdir "$root/tmp/host"
cp provision.sh "${NODE_EXTRA_CA_CERTS:-/etc/ssl/certs/ca-certificates.crt}" "$root/tmp/host"
mount -t proc proc "$root/proc"
chroot "$root" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
  NODE_EXTRA_CA_CERTS="/tmp/host/$(basename "${NODE_EXTRA_CA_CERTS:-ca-certificates.crt}")" \
  http_proxy="${http_proxy:-}" https_proxy="${https_proxy:-}" no_proxy="${no_proxy:-}" \
  sh /tmp/host/provision.sh
umount "$root/proc"
rm -rf "$root/tmp/host" "$root/etc/resolv.conf" "$root/etc/hostname"

tar --create --file base.tar --numeric-owner --directory "$root" .
