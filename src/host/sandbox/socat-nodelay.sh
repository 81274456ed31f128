#!/bin/sh
# sandbox-runtime runs this in place of socat, with two addresses. See `no-delay.ts`.
case $1 in TCP*) exec socat "$1,nodelay" "$2" ;; esac
exec socat "$1" "$2,nodelay"
