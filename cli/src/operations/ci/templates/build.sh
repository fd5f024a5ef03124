test -x "$BUILT/synth" || cargo build --locked --bin synth --target-dir "$CACHE/target"
test -x "$BUILT/synth" || cp "$(command -v terrane)" "$CACHE/target/debug/synth" "$BUILT"
