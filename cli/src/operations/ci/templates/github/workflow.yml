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
      - name: Hash all but the live tree
        id: code
        run: |
          <% include "code.sh" %>

          echo "hash=$CODE" >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v4
        with:
          path: |
            .terrane-cache
            << home >>.terrane/base/target
          key: terrane-${{ runner.arch }}-${{ hashFiles('<< root >>Cargo.lock') }}-${{ steps.code.outputs.hash }}
          restore-keys: terrane-${{ runner.arch }}-${{ hashFiles('<< root >>Cargo.lock') }}-
      - name: Install Terrane
        env:
          CACHE: ${{ github.workspace }}/.terrane-cache
          CODE: ${{ steps.code.outputs.hash }}
          INSTALL: << install | quoted >>
        run: |
<% for line in installing %>
          << line >>
<% endfor %>
          echo "$CARGO_INSTALL_ROOT/bin" >> "$GITHUB_PATH"
          printf '%s\n' "CACHE=$CACHE" "BUILT=$BUILT" >> "$GITHUB_ENV"
      - name: Build synth
        run: |
<% for line in building %>
          << line >>
<% endfor %>
          cp -r "$BUILT" "$RUNNER_TEMP/terrane"
          echo "$RUNNER_TEMP/terrane" >> "$GITHUB_PATH"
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
