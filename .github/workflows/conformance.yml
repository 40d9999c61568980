# Runs the calling repository's confrun.yaml on a matrix of jobs. See docs/actions.md.
name: confrun

on:
  workflow_call:
    inputs:
      select:
        description: Transports, selection flags and --embedded, as confrun takes them. Quote a name that has spaces.
        type: string
        default: ""
      shards:
        description: How many balanced jobs to run. 0 gives each stack one job.
        type: number
        default: 0
      setup:
        description: A bash script that each test job runs first, at the top of the repository.
        type: string
        default: ""
      setup-action:
        description: Run the repository's own action .github/actions/confrun-setup before that script.
        type: boolean
        default: false
      directory:
        description: The folder that holds confrun.yaml.
        type: string
        default: "."
      submodules:
        description: Check out submodules too.
        type: boolean
        default: false
      exec-flags:
        description: More flags for confrun exec, such as --jobs 4.
        type: string
        default: ""
      merge-flags:
        description: More flags for confrun merge, such as --strict.
        type: string
        default: ""
      audit-flags:
        description: More flags for confrun audit, such as --complete.
        type: string
        default: ""
      runs-on:
        description: The label of the Linux or macOS runners for every job.
        type: string
        default: ubuntu-latest
      name:
        description: The start of the artifacts' names. Two calls in one run need two names.
        type: string
        default: conformance
      retention-days:
        description: How long artifacts are kept, and so how long failed jobs can be re-run.
        type: number
        default: 14
    secrets:
      env:
        description: NAME=value lines, given to the set-up, the stacks and the tests.

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  CONFRUN_SELECT: ${{ inputs.select }}

jobs:
  plan:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 15
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      count: ${{ steps.plan.outputs.count }}
      # An output, because a job that is re-run has a later run_attempt than this one.
      program: ${{ inputs.name }}.program.${{ github.run_attempt }}
    steps:
      - name: Check out the confrun that this workflow belongs to
        uses: actions/checkout@v7
        with:
          repository: ${{ job.workflow_repository }}
          ref: ${{ job.workflow_sha }}
          path: confrun
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: confrun/go.mod
          cache-dependency-path: confrun/go.sum
      # Built once, so that every job has the same confrun and keeps its own Go, or none.
      - name: Build confrun
        env:
          GOWORK: "off" # a self-hosted runner may have a workspace above the checkout, or in its environment
        run: |
          go -C confrun build -ldflags='-s -w' -o "$RUNNER_TEMP/confrun-bin/confrun" ./cmd/confrun
          echo "$RUNNER_TEMP/confrun-bin" >>"$GITHUB_PATH"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}.program.${{ github.run_attempt }}
          path: ${{ runner.temp }}/confrun-bin/confrun
          if-no-files-found: error
          retention-days: ${{ inputs.retention-days }}
      - uses: actions/checkout@v7
        with:
          path: project
          submodules: ${{ inputs.submodules && 'recursive' || 'false' }}
          persist-credentials: false
      - name: Plan
        id: plan
        working-directory: project/${{ inputs.directory }}
        env:
          SHARDS: ${{ inputs.shards }}
        # xargs splits words and honours quotes as a shell would, and expands nothing.
        run: |
          lines=$(xargs printf '%s\n' <<<"$CONFRUN_SELECT")
          IFS=$'\n' read -rd '' -a words <<<"$lines" || true
          [[ $SHARDS == 0 ]] || words+=(--shards "$SHARDS")
          confrun --version
          confrun plan --format github "${words[@]}" >>"$GITHUB_OUTPUT"

  exec:
    name: exec ${{ matrix.name }}
    needs: plan
    if: needs.plan.outputs.count > 0
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: ${{ matrix.timeout_minutes }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: ${{ inputs.submodules && 'recursive' || 'false' }}
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: ${{ needs.plan.outputs.program }}
          path: ${{ runner.temp }}/confrun-bin
      - name: Install confrun
        id: install
        run: |
          chmod +x "$RUNNER_TEMP/confrun-bin/confrun"
          echo "$RUNNER_TEMP/confrun-bin" >>"$GITHUB_PATH"
      - name: Export the secrets
        env:
          SECRETS: ${{ secrets.env }}
        run: |
          number=0
          while read -r line; do
            number=$((number + 1))
            [[ -n $line ]] || continue
            if [[ ! $line =~ ^[A-Za-z_][A-Za-z0-9_]*= ]]; then
              echo "::error::Line $number of the secret env is not NAME=value. Encode a value of several lines as base64."
              exit 1
            fi
            value=${line#*=}
            [[ -z $value ]] || echo "::add-mask::${value//%/%25}"
            echo "$line" >>"$GITHUB_ENV"
          done <<<"${SECRETS//$'\r'/}"
      - if: inputs.setup-action
        uses: ./.github/actions/confrun-setup
      - name: Set up
        if: inputs.setup != ''
        env:
          SETUP: ${{ inputs.setup }}
        run: bash -eo pipefail -c "$SETUP"
      # A job that is re-run must judge as the gate will. If it went green on a pass that the gate finds
      # flaky or unconfirmed, "Re-run failed jobs" would never run it again.
      - if: github.run_attempt > 1
        uses: actions/download-artifact@v8
        with:
          pattern: ${{ inputs.name }}.${{ matrix.artifact }}.*
          path: ${{ runner.temp }}/confrun-earlier
      - name: Take over this job's earlier attempts
        if: github.run_attempt > 1
        working-directory: ${{ inputs.directory }}
        # 1 and 3 are verdicts on the old attempts, which get no summary or annotations here.
        run: GITHUB_ACTIONS=false confrun merge "$RUNNER_TEMP/confrun-earlier" >/dev/null || [[ $? == [13] ]]
      - name: Run
        working-directory: ${{ inputs.directory }}
        env:
          CONFRUN_JOB: ${{ matrix.job }}
          CONFRUN_FLAGS: ${{ inputs.exec-flags }}
        # A cancel signals only the step's own process, so confrun takes the shell's place.
        run: |
          lines=$(xargs printf '%s\n' <<<"$CONFRUN_SELECT $CONFRUN_FLAGS")
          IFS=$'\n' read -rd '' -a words <<<"$lines" || true
          exec confrun exec --matrix-job "$CONFRUN_JOB" "${words[@]}"
      - name: Upload records and logs
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}.${{ matrix.artifact }}.${{ github.run_attempt }}
          # Frameworks name the files in results, and one colon would fail the whole upload.
          path: |
            ${{ inputs.directory }}/.confrun/confrun-store
            ${{ inputs.directory }}/.confrun/attempts
            ${{ inputs.directory }}/.confrun/logs
            !${{ inputs.directory }}/.confrun/logs/*/*/results
          include-hidden-files: true
          retention-days: ${{ inputs.retention-days }}
      - name: Tear down
        if: always() && steps.install.outcome == 'success'
        working-directory: ${{ inputs.directory }}
        run: confrun down

  gate:
    needs: [plan, exec]
    # A required check that is skipped counts as passed.
    if: always()
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 30
    steps:
      - name: Require a plan
        if: needs.plan.result != 'success'
        run: |
          echo "::error::Nothing ran, because the plan job did not succeed. Its log says why."
          exit 1
      - uses: actions/checkout@v7
        with:
          submodules: ${{ inputs.submodules && 'recursive' || 'false' }}
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: ${{ needs.plan.outputs.program }}
          path: ${{ runner.temp }}/confrun-bin
      - name: Install confrun
        id: install
        run: |
          chmod +x "$RUNNER_TEMP/confrun-bin/confrun"
          echo "$RUNNER_TEMP/confrun-bin" >>"$GITHUB_PATH"
      - name: Download every job's attempts
        uses: actions/download-artifact@v8
        with:
          pattern: ${{ inputs.name }}.confrun-*
          path: ${{ runner.temp }}/confrun-jobs
      - name: Merge and judge
        working-directory: ${{ inputs.directory }}
        env:
          CONFRUN_FLAGS: ${{ inputs.merge-flags }}
        run: |
          lines=$(xargs printf '%s\n' <<<"$CONFRUN_SELECT $CONFRUN_FLAGS")
          IFS=$'\n' read -rd '' -a words <<<"$lines" || true
          confrun merge "$RUNNER_TEMP/confrun-jobs" --save-durations "$RUNNER_TEMP/durations.json" "${words[@]}"
      - name: Audit the ledger
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        working-directory: ${{ inputs.directory }}
        env:
          CONFRUN_FLAGS: ${{ inputs.audit-flags }}
        run: |
          lines=$(xargs printf '%s\n' <<<"$CONFRUN_FLAGS")
          IFS=$'\n' read -rd '' -a words <<<"$lines" || true
          confrun audit "${words[@]}"
      # A re-run that failed and lost its upload leaves only an older pass to merge.
      - name: Require every job
        if: needs.exec.result != 'success'
        run: |
          echo "::error::A test job did not succeed, although the records that arrived pass. Read its log, then re-run the failed jobs."
          exit 1
      - name: Upload the durations
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}.durations.${{ github.run_attempt }}
          path: ${{ runner.temp }}/durations.json
          if-no-files-found: ignore
          retention-days: ${{ inputs.retention-days }}
