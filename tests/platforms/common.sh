# What the checks of "./dev check" share. Each keeps its work in $work, so a rerun is incremental.
# shellcheck shell=bash
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
checkout=$(realpath "$here/../..")
work=$(realpath -m "${KERNLENS_CHECK_FOLDER:-$checkout/build/check}")
mkdir -p "$work"

# Makes $root a minimal Debian 12 of the given name, unless it is one already.
use_root() {
  ((EUID == 0)) || { echo "This check makes a chroot, so it must run as root." >&2 && exit 1; }
  if [[ ! -d $work/pristine ]]; then
    debootstrap --variant=minbase bookworm "$work/pristine.new" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}
    mv "$work/pristine.new" "$work/pristine"
  fi
  root=$work/$1
  if [[ ! -d $root ]]; then
    cp --archive --no-target-directory "$work/pristine" "$root.new"
    mv "$root.new" "$root"
  fi
  cp /etc/resolv.conf /etc/hosts "$root/etc/"
  [[ -z ${PIP_CERT-} ]] || cp "$PIP_CERT" "$root/etc/pip-certificates.pem"
  echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/disposable"
}

# in_root COMMAND...
in_root() {
  "$here/enter" "$root" "$@"
}

apt_install() {
  in_root apt-get install -y -qq --no-install-recommends -o Dpkg::Use-Pty=0 "$@" >/dev/null
}

# Puts a "git clone" of the checkout's last commit at /root/kernlens, or brings it up to date.
clone_into_root() {
  [[ -d $root/srv/kernlens.git ]] ||
    git init --quiet --bare --initial-branch=main "$root/srv/kernlens.git"
  git -C "$checkout" push --quiet --force "$root/srv/kernlens.git" HEAD:refs/heads/main
  [[ -x $root/usr/bin/git ]] || { in_root apt-get update -qq && apt_install git; }
  [[ -d $root/root/kernlens ]] || in_root git clone --quiet file:///srv/kernlens.git
  in_root sh -c 'cd kernlens && git fetch --quiet && git reset --hard origin/main'
}
