<< header >>
#   << regenerate >>
<% block triggers %><% endblock %>
permissions:
  contents: read
defaults:
  run:
    shell: bash
    working-directory: "<< folder >>"
jobs:
  choose:
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
<% if outputs %>
    outputs:
<% for name in outputs %>
      << name >>: ${{ steps.choose.outputs.<< name >> }}
<% endfor %>
<% endif %>
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install Terrane
        run: << install | quoted >>
      - name: Build synth
        run: |
          cargo build --locked --bin synth --target-dir "$RUNNER_TEMP/target"
          mkdir "$RUNNER_TEMP/terrane"
          cp "$RUNNER_TEMP/target/debug/synth" "$(command -v terrane)" "$RUNNER_TEMP/terrane"
          echo "TERRANE_SYNTH=$RUNNER_TEMP/terrane/synth" >> "$GITHUB_ENV"
      - name: Check that these workflows fit the stacks
        run: << (regenerate ~ " --check --locked") | quoted >>
      - name: Choose stacks
        id: choose
        env:
          BRANCH: "<< branch >>"
          GH_TOKEN: ${{ github.token }}
        run: |
          {
<% block choose %><% endblock %>
          } > "$RUNNER_TEMP/terrane/stacks"
          terrane ci matrix --stacks-from "$RUNNER_TEMP/terrane/stacks" --stacks-per-runner << stacks_per_runner >> >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: terrane
          path: ${{ runner.temp }}/terrane
          overwrite: true
<% for job in jobs %>

<% include job.template %>
<% endfor %>
