# Sourced by the other scripts.

GL_PACKAGES="libegl1 libegl-mesa0 libgl1 libglx-mesa0 libgl1-mesa-dri"
WINDOW_PACKAGES="libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1"

# Installs those of the named Debian packages that are missing, or names them on another system.
need_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if ! dpkg-query -W -f='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed'; then
      missing+=("$package")
    fi
  done
  if [ ${#missing[@]} -gt 0 ]; then
    echo "Installing with apt-get: ${missing[*]}" >&2
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
  fi
}

# The package in $2, unless the program in $1 is there already from some other source.
unless_found() {
  command -v "$1" >/dev/null || echo "$2"
}
