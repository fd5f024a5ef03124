permissions:
  contents: read
defaults:
  run:
    shell: bash
    working-directory: "@FOLDER@"
jobs:
  choose:
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read@OUTPUTS@
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install Terrane
        run: @INSTALL@
      - name: Build synth
        run: |
          cargo build --locked --bin synth --target-dir "$RUNNER_TEMP/target"
          mkdir "$RUNNER_TEMP/terrane"
          cp "$RUNNER_TEMP/target/debug/synth" "$(command -v terrane)" "$RUNNER_TEMP/terrane"
          echo "TERRANE_SYNTH=$RUNNER_TEMP/terrane/synth" >> "$GITHUB_ENV"
      - name: Check that these workflows fit the stacks
        run: @CHECK@
      - name: Choose stacks
        id: choose
        env:
          BRANCH: "@BRANCH@"
          GH_TOKEN: ${{ github.token }}
        run: |
          {
            @CHOOSE@
          } > "$RUNNER_TEMP/terrane/stacks"
          terrane ci matrix --stacks-from "$RUNNER_TEMP/terrane/stacks" --stacks-per-runner @PER_RUNNER@ >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: terrane
          path: ${{ runner.temp }}/terrane
          overwrite: true
