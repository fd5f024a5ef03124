  << job.name >>:
    needs: [<< job.needs | join(", ") >>]
    if: ${{ !cancelled() && !failure() && needs.choose.outputs.<< job.name >> != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.choose.outputs.<< job.name >>) }}
    runs-on: ubuntu-latest
    environment: ${{ matrix.environment }}/<< job.access >>
    permissions:
      contents: << "write" if job.applies else "read" >>
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: terrane
          path: ${{ runner.temp }}/terrane
<% if job.reads_records %>
      - uses: actions/download-artifact@v4
        with:
          pattern: reviewed-*
          merge-multiple: true
          path: ${{ runner.temp }}/reviewed
<% endif %>
      - uses: ./.github/actions/terrane-setup
        with:
          environment: ${{ matrix.environment }}
          access: << job.access >>
          identity: ${{ vars.TERRANE_IDENTITY }}
          secret: ${{ secrets.TERRANE_SECRET }}
      - name: Run Terrane
        env:
          TERRANE_ENGINE: << engine >>
          TERRANE_ENVIRONMENT: ${{ matrix.environment }}
          TERRANE_REVIEWED: ${{ runner.temp }}/reviewed
          TERRANE_SHARD: ${{ matrix.shard }}
          TERRANE_SYNTH: ${{ runner.temp }}/terrane/synth
<% if job.applies or job.records_plans %>
          TERRANE_KEY: ${{ secrets.TERRANE_KEY }}
<% endif %>
<% if job.applies %>
          TERRANE_MAIN_BRANCH: "<< branch >>"
          TERRANE_PUSH_UNSAVED_STATE: "true"
<% endif %>
        run: |
          chmod +x "$RUNNER_TEMP/terrane/terrane" "$TERRANE_SYNTH"
          export PATH="$RUNNER_TEMP/terrane:$PATH"
<% if job.applies %>
<% for line in approvals %>
          << line >>
<% endfor %>
<% endif %>
          exec terrane << job.arguments >> \
            "$TERRANE_ENVIRONMENT" --locked --stacks-from "$RUNNER_TEMP/terrane/stacks" --markdown "$GITHUB_STEP_SUMMARY"
<% if job.records_plans %>
      - uses: actions/upload-artifact@v4
        with:
          name: reviewed-<< job.name >>-${{ strategy.job-index }}
          path: ${{ runner.temp }}/reviewed
          overwrite: true
<% endif %>
