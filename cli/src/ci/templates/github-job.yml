
  @NAME@:
    needs: [@NEEDS@]
    if: ${{ !cancelled() && !failure() && needs.choose.outputs.@NAME@ != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.choose.outputs.@NAME@) }}
    runs-on: ubuntu-latest
    environment: ${{ matrix.environment }}/@ACCESS@
    permissions:
      contents: @CONTENTS@
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: terrane
          path: ${{ runner.temp }}/terrane
@DOWNLOAD@      - uses: ./.github/actions/terrane-setup
        with:
          environment: ${{ matrix.environment }}
          access: @ACCESS@
          identity: ${{ vars.TERRANE_IDENTITY }}
          secret: ${{ secrets.TERRANE_SECRET }}
      - name: Run Terrane
        env:
          TERRANE_ENGINE: @ENGINE@
          TERRANE_ENVIRONMENT: ${{ matrix.environment }}
          TERRANE_REVIEWED: ${{ runner.temp }}/reviewed
          TERRANE_SHARD: ${{ matrix.shard }}
          TERRANE_SYNTH: ${{ runner.temp }}/terrane/synth@KEY@@APPLYING@
        run: |
          chmod +x "$RUNNER_TEMP/terrane/terrane" "$TERRANE_SYNTH"
          export PATH="$RUNNER_TEMP/terrane:$PATH"
          @APPROVALS@exec terrane @ARGUMENTS@ \
            "$TERRANE_ENVIRONMENT" --locked --stacks-from "$RUNNER_TEMP/terrane/stacks" --markdown "$GITHUB_STEP_SUMMARY"
