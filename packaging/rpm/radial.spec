# Stripping a packed executable would cut off the program inside it.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none

Name: radial
Version: @VERSION@
Release: 1
Summary: Commission and review work from coding agents, as a team
License: MIT
Packager: @MAINTAINER@
AutoReqProv: no
Requires: glibc >= @GLIBC@, libgcc, ca-certificates, git-core, /usr/sbin/runuser
Requires(pre): /usr/sbin/useradd
Recommends: openssh-clients
Provides: user(radial), group(radial)

%description
Radial lets a team ask coding agents for plans, implementations and reviews
over atproto, with no server in the middle. This package has the command line
and web app, and the daemon that runs each agent's turn in a sandbox.

%install
cp -al "%{tree}/." "%{buildroot}"

%pre
#CREATE_USER#

%post
if [ -d /run/systemd/system ]; then systemctl daemon-reload || :; fi

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
  systemctl disable --now radiald.service radial-peer.service || :
fi

%postun
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ "$1" != 0 ]; then systemctl --no-block try-restart radiald.service radial-peer.service || :; fi
fi

%files
%attr(0700, radial, radial) %dir /etc/radial
%attr(0600, radial, radial) %config(noreplace) /etc/radial/*
%attr(0700, radial, radial) %dir /var/lib/radial
/usr/bin/*
/usr/sbin/*
/usr/lib/radial
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/*
/usr/share/fish/vendor_completions.d/*
/usr/share/zsh/site-functions/*
/usr/share/man/man*/*
%dir /usr/share/doc/radial
%license /usr/share/doc/radial/LICENSE
%license /usr/share/doc/radial/THIRD-PARTY-NOTICES
%doc /usr/share/doc/radial/CHANGELOG.md
