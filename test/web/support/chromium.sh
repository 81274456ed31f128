#!/bin/sh
# Runs $REAL_CHROMIUM without the address bar's popups, whose pages cost each window a second of processor time.
# They are added to Playwright's own list of features, because a second `--disable-features` would replace it.
for arg; do
  case $arg in
  --disable-features=*) arg=$arg,WebUIOmniboxPopup,WebUIOmniboxAimPopup ;;
  esac
  set -- "$@" "$arg"
  shift
done
exec "$REAL_CHROMIUM" "$@"
