
  @ID@:
    needs: [@NEEDS@]
    if: ${{ !cancelled() && !failure() && needs.choose.outputs.@ID@ != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.choose.outputs.@ID@) }}
    runs-on: ubuntu-latest
    environment: ${{ matrix.environment }}/@ACCESS@
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: terrane
          path: ${{ runner.temp }}/terrane
      - uses: ./.github/actions/terrane-setup
        with:
          environment: ${{ matrix.environment }}
          access: @ACCESS@
          identity: ${{ vars.TERRANE_IDENTITY }}
          secret: ${{ secrets.TERRANE_SECRET }}
      - name: Run Terrane
        env:
          ENVIRONMENT: ${{ matrix.environment }}
          SHARD: ${{ matrix.shard }}
          TERRANE_ENGINE: @ENGINE@
          TERRANE_SYNTH: ${{ runner.temp }}/terrane/synth
        run: |
          chmod +x "$RUNNER_TEMP/terrane/terrane" "$TERRANE_SYNTH"
          export PATH="$RUNNER_TEMP/terrane:$PATH"
          @APPROVALS@exec terrane @ARGUMENTS@ \
            "$ENVIRONMENT" --locked --stacks-from "$RUNNER_TEMP/terrane/stacks" --markdown "$GITHUB_STEP_SUMMARY"
