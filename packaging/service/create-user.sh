# shellcheck shell=sh
if ! getent passwd radial >/dev/null; then
  getent group radial >/dev/null || groupadd --system radial
  useradd --system --gid radial --home-dir /var/lib/radial --no-create-home \
    --shell /usr/sbin/nologin --comment "Radial daemon" radial
  if getent group docker >/dev/null; then
    usermod --append --groups docker radial
    echo "Added the user radial to the group docker, which is as good as root on this machine."
  fi
  echo "To set radiald up, see: man radial-service"
fi
