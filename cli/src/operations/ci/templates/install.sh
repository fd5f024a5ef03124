export CARGO_INSTALL_ROOT="$CACHE/installed/$(echo "$INSTALL" | cksum | tr ' ' -)"
export PATH="$CARGO_INSTALL_ROOT/bin:$PATH" BUILT="$CACHE/programs/$CODE"
mkdir -p "$BUILT" && touch "$BUILT" && echo '*' > "$CACHE/.gitignore"
ls -t "$CACHE/programs" | tail -n +6 | while read -r old; do rm -r "$CACHE/programs/$old"; done
test -x "$BUILT/synth" || eval "$INSTALL"
