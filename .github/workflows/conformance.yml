# Runs the calling repository's confrun.yaml on a matrix of jobs. See docs/actions.md.
name: confrun

on:
  workflow_call:
    inputs:
      select:
        description: Transports, selection flags and --embedded, as confrun takes them. Quote a name that has spaces.
        type: string
        default: ""
      affected:
        description: On a pull request, run only the units whose sources it changes.
        type: boolean
        default: false
      record:
        description: >-
          Have the gate run confrun record. "patch" uploads the change. "pull-request" does too, and on the default
          branch opens a pull request with it, for which the caller grants contents and pull-requests write.
        type: string
        default: ""
      shards:
        description: How many balanced jobs to run. 0 gives each stack one job.
        type: number
        default: 0
      versions:
        description: >-
          Language versions, separated by spaces. Every unit runs on each, and the set-up installs the one that
          CONFRUN_LANGUAGE_VERSION names.
        type: string
        default: ""
      coverage:
        description: Measure coverage, and upload it merged as the artifact that the output coverage names.
        type: boolean
        default: false
      setup:
        description: A bash script that each test job runs first, at the top of the repository.
        type: string
        default: ""
      setup-action:
        description: Run the repository's own action .github/actions/confrun-setup before that script.
        type: boolean
        default: false
      setup-all-jobs:
        description: 'Run that action and script in the plan and the gate too, for a toolchain that `sources: auto` needs.'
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
    outputs:
      coverage:
        description: The name of the artifact that holds the merged coverage, or nothing if there is none.
        value: ${{ jobs.gate.outputs.coverage }}
      version:
        description: The first of the versions, for a later job that runs the set-up too.
        value: ${{ jobs.plan.outputs.first-version }}
    secrets:
      env:
        description: NAME=value lines, given to the set-up, the stacks and the tests.
      confrun-token:
        description: A token that can read the repository of this workflow, if that is another private one.
      pull-request-token:
        description: A token to open the pull request with. One that is opened with the job's own starts no checks.

defaults:
  run:
    shell: bash

env:
  CONFRUN_SELECT: ${{ inputs.select }}
  CONFRUN_SINCE: ${{ inputs.affected && github.event.pull_request.base.sha || '' }}

jobs:
  plan:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      count: ${{ steps.plan.outputs.count }}
      versions: ${{ steps.inputs.outputs.versions }}
      first-version: ${{ steps.inputs.outputs.first-version }}
      # An output, because a job that is re-run has a later run_attempt than this one.
      program: ${{ inputs.name }}.program.${{ github.run_attempt }}
    steps:
      - name: Check the inputs
        id: inputs
        env:
          RECORD: ${{ inputs.record }}
          VERSIONS: ${{ inputs.versions }}
        run: |
          refuse() {
            echo "::error::$1"
            exit 1
          }
          read -rd '' -a versions <<<"$VERSIONS" || true
          [[ $RECORD =~ ^(patch|pull-request)?$ ]] || refuse "The input record takes patch or pull-request."
          [[ -z $RECORD || ${#versions[@]} -lt 2 ]] ||
            refuse "The ledger is recorded from one version. Give record to a second call, with one version and a name of its own."
          entries='' legal='^[A-Za-z0-9^~][A-Za-z0-9._+*/@-]*$'
          for version in "${versions[@]}"; do
            [[ $version =~ $legal ]] || refuse "The input versions takes versions with spaces between them, such as '3.12 3.13'."
            suffix="\"-on-${version//[^A-Za-z0-9]/-}\""
            [[ $entries != *"$suffix"* ]] || refuse "The input versions names $version twice."
            entries+="${entries:+,}{\"name\":\"$version\",\"suffix\":$suffix}"
          done
          [[ -n $entries ]] || entries='{"name":"","suffix":""}'
          echo "versions=[$entries]" >>"$GITHUB_OUTPUT"
          echo "first-version=${versions[0]}" >>"$GITHUB_OUTPUT"
          echo "CONFRUN_LANGUAGE_VERSION=${versions[0]}" >>"$GITHUB_ENV"
      - name: Look for a confrun that was built before
        id: built
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/confrun-bin
          key: confrun-${{ runner.os }}-${{ runner.arch }}-${{ job.workflow_sha }}
      - name: Check out the confrun that this workflow belongs to
        if: steps.built.outputs.cache-hit != 'true'
        uses: actions/checkout@v7
        with:
          repository: ${{ job.workflow_repository }}
          ref: ${{ job.workflow_sha }}
          token: ${{ secrets.confrun-token || github.token }}
          path: confrun
          persist-credentials: false
      - if: steps.built.outputs.cache-hit != 'true'
        uses: actions/setup-go@v7
        with:
          go-version-file: confrun/go.mod
          cache-dependency-path: confrun/go.sum
      # Built once, so that every job has the same confrun and keeps its own Go, or none.
      - name: Build confrun
        if: steps.built.outputs.cache-hit != 'true'
        env:
          GOWORK: "off" # a self-hosted runner may have a workspace above the checkout, or in its environment
        run: |
          go -C confrun build -ldflags='-s -w' -o "$RUNNER_TEMP/confrun-bin/confrun" ./cmd/confrun
          rm -rf confrun
      # Saved before any of the project's code runs.
      - if: steps.built.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/confrun-bin
          key: ${{ steps.built.outputs.cache-primary-key }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}.program.${{ github.run_attempt }}
          path: ${{ runner.temp }}/confrun-bin/confrun
          if-no-files-found: error
          retention-days: ${{ inputs.retention-days }}
      - uses: actions/checkout@v7
        with:
          fetch-depth: ${{ env.CONFRUN_SINCE != '' && '0' || '1' }}
          submodules: ${{ inputs.submodules && 'recursive' || 'false' }}
          persist-credentials: false
      - if: inputs.setup-all-jobs && inputs.setup-action
        uses: ./.github/actions/confrun-setup
      - name: Set up
        if: inputs.setup-all-jobs && inputs.setup != ''
        env:
          SETUP: ${{ inputs.setup }}
        run: bash -eo pipefail -c "$SETUP"
      - name: Look for the records of the last green run
        id: recent
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/confrun-recent
          key: ${{ inputs.name }}.records.${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: ${{ inputs.name }}.records.
      # They set the jobs' time limits and nothing else: no other job sees them.
      - name: Learn the units' durations
        if: steps.recent.outputs.cache-matched-key != ''
        working-directory: ${{ inputs.directory }}
        run: GITHUB_ACTIONS=false "$RUNNER_TEMP/confrun-bin/confrun" merge "$RUNNER_TEMP/confrun-recent" &>/dev/null || true
      - name: Plan
        id: plan
        working-directory: ${{ inputs.directory }}
        env:
          GOTOOLCHAIN: auto # setup-go has turned this off, and `sources: auto` may need the project's own Go
          SHARDS: ${{ inputs.shards }}
        # xargs splits words and honours quotes as a shell would, and expands nothing.
        run: |
          lines=$(xargs printf '%s\n' <<<"$CONFRUN_SELECT")
          IFS=$'\n' read -rd '' -a words <<<"$lines" || true
          [[ $SHARDS == 0 ]] || words+=(--shards "$SHARDS")
          [[ -z $CONFRUN_SINCE ]] || words+=(--changed-since "$CONFRUN_SINCE")
          PATH=$RUNNER_TEMP/confrun-bin:$PATH
          confrun --version
          confrun plan --format github "${words[@]}" >>"$GITHUB_OUTPUT"

  exec:
    name: exec ${{ matrix.part.name }}${{ matrix.version.name && format(' ({0})', matrix.version.name) }}
    needs: plan
    if: needs.plan.outputs.count > 0
    runs-on: ${{ inputs.runs-on }}
    # The durations are those of one attempt.
    timeout-minutes: ${{ (contains(inputs.exec-flags, '--repeat') || contains(inputs.exec-flags, '--retries')) && matrix.part.longest_minutes || matrix.part.timeout_minutes }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      # act reads the matrix even after a plan that failed.
      matrix:
        version: ${{ fromJSON(needs.plan.outputs.versions || '[]') }}
        part: ${{ fromJSON(needs.plan.outputs.matrix || '{"include":[]}').include }}
    env:
      CONFRUN_LANGUAGE_VERSION: ${{ matrix.version.name }}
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
          number=0 names=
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
            names+=" ${line%%=*}"
          done <<<"${SECRETS//$'\r'/}"
          echo "CONFRUN_SECRETS=$names" >>"$GITHUB_ENV"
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
          pattern: ${{ inputs.name }}.${{ matrix.part.artifact }}${{ matrix.version.suffix }}.*
          path: ${{ runner.temp }}/confrun-earlier
      - name: Take over this job's earlier attempts
        if: github.run_attempt > 1
        working-directory: ${{ inputs.directory }}
        # 1 and 3 are verdicts on the old attempts, which get no summary or annotations here.
        run: GITHUB_ACTIONS=false confrun merge "$RUNNER_TEMP/confrun-earlier" >/dev/null || [[ $? == [13] ]]
      - name: Run
        working-directory: ${{ inputs.directory }}
        env:
          CONFRUN_JOB: ${{ matrix.part.job }}
          CONFRUN_FLAGS: ${{ inputs.exec-flags }}
          COVERAGE: ${{ inputs.coverage }}
        # A cancel signals only the step's own process, so confrun takes the shell's place.
        run: |
          lines=$(xargs printf '%s\n' <<<"$CONFRUN_SELECT $CONFRUN_FLAGS")
          IFS=$'\n' read -rd '' -a words <<<"$lines" || true
          [[ $COVERAGE != true ]] || words+=(--coverage "$RUNNER_TEMP/confrun-coverage")
          exec confrun exec --matrix-job "$CONFRUN_JOB" "${words[@]}"
      - name: Mask the secrets in the logs
        if: always() && steps.install.outcome == 'success'
        working-directory: ${{ inputs.directory }}
        env:
          VERSION: ${{ matrix.version.name }}
        run: |
          confrun pack "$RUNNER_TEMP/confrun-upload"
          echo "$VERSION" >"$RUNNER_TEMP/confrun-upload/language-version"
      - name: Upload records and logs
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}.${{ matrix.part.artifact }}${{ matrix.version.suffix }}.${{ github.run_attempt }}
          path: |
            ${{ runner.temp }}/confrun-upload/confrun-store
            ${{ runner.temp }}/confrun-upload/attempts
            ${{ runner.temp }}/confrun-upload/logs
            ${{ runner.temp }}/confrun-upload/language-version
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
    permissions:
      contents: read
    outputs:
      patch: ${{ steps.record.outputs.patch }}
      coverage: ${{ steps.coverage.outputs.artifact }}
    env:
      CONFRUN_LANGUAGE_VERSION: ${{ needs.plan.outputs.first-version }}
    steps:
      - name: Require a plan
        if: needs.plan.result != 'success'
        run: |
          echo "::error::Nothing ran, because the plan job did not succeed. Its log says why."
          exit 1
      - uses: actions/checkout@v7
        with:
          fetch-depth: ${{ env.CONFRUN_SINCE != '' && '0' || '1' }}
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
      - if: inputs.setup-all-jobs && inputs.setup-action
        uses: ./.github/actions/confrun-setup
      - name: Set up
        if: inputs.setup-all-jobs && inputs.setup != ''
        env:
          SETUP: ${{ inputs.setup }}
        run: bash -eo pipefail -c "$SETUP"
      - name: Download every job's attempts
        id: download
        uses: actions/download-artifact@v8
        with:
          pattern: ${{ inputs.name }}.confrun-*
          path: ${{ runner.temp }}/confrun-jobs
      # Merged with the others, a version whose records are missing would pass on theirs.
      - name: Judge each version alone
        if: needs.plan.outputs.first-version != ''
        working-directory: ${{ inputs.directory }}
        env:
          CONFRUN_FLAGS: ${{ inputs.merge-flags }}
          VERSIONS: ${{ inputs.versions }}
        run: |
          lines=$(xargs printf '%s\n' <<<"$CONFRUN_SELECT $CONFRUN_FLAGS")
          IFS=$'\n' read -rd '' -a words <<<"$lines" || true
          [[ -z $CONFRUN_SINCE ]] || words+=(--changed-since "$CONFRUN_SINCE")
          read -rd '' -a versions <<<"$VERSIONS" || true
          status=0
          refuse() {
            status=1
            echo "::error::$1"
            printf '**%s**\n\n' "$1" >>"$GITHUB_STEP_SUMMARY"
          }
          for version in "${versions[@]}"; do
            folders=()
            # A lone artifact gets no folder of its own.
            for folder in "$RUNNER_TEMP/confrun-jobs" "$RUNNER_TEMP"/confrun-jobs/*; do
              if grep -sqxF -- "$version" "$folder/language-version"; then folders+=("$folder"); fi
            done
            if ! GITHUB_ACTIONS=false confrun merge "${folders[@]:-$RUNNER_TEMP/confrun-nothing}" "${words[@]}" &>"$RUNNER_TEMP/verdict"; then
              token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
              printf '::stop-commands::%s\n%s\n::%s::\n' "$token" "$(<"$RUNNER_TEMP/verdict")" "$token"
              refuse "On version $version a unit failed or has no result. The gate's log names it."
            fi
            # dotnet takes the newest SDK on the machine, whichever one the set-up adds.
            ran=$(grep -rhoE '"toolchain": ?"[^"]+' .confrun/attempts 2>/dev/null | cut -d'"' -f4 | grep -v '^\.NET' | sort -u | paste -sd, -) || true
            echo "Version $version ran on ${ran:-no recorded toolchain}."
            if [[ -n $ran && $version =~ ^[0-9]+(\.[0-9]+)* && "$ran," != *[!0-9]"${BASH_REMATCH[0]}"[!0-9]* ]]; then
              refuse "The jobs of version $version ran on $ran. Have the set-up install the version that CONFRUN_LANGUAGE_VERSION names."
            fi
            rm -r .confrun
          done
          exit $status
      - name: Merge and judge
        id: merge
        if: ${{ !cancelled() && steps.download.outcome == 'success' }}
        working-directory: ${{ inputs.directory }}
        env:
          CONFRUN_FLAGS: ${{ inputs.merge-flags }}
          COVERAGE: ${{ inputs.coverage && needs.plan.outputs.count != '0' }}
        run: |
          lines=$(xargs printf '%s\n' <<<"$CONFRUN_SELECT $CONFRUN_FLAGS")
          IFS=$'\n' read -rd '' -a words <<<"$lines" || true
          [[ -z $CONFRUN_SINCE ]] || words+=(--changed-since "$CONFRUN_SINCE")
          [[ $COVERAGE != true ]] || words+=(--coverage "$RUNNER_TEMP/confrun-coverage")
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
        if: needs.exec.result != 'success' && needs.plan.outputs.count != '0'
        run: |
          echo "::error::A test job did not succeed, although the records that arrived pass. Read its log, then re-run the failed jobs."
          exit 1
      - name: Name the coverage
        id: coverage
        if: inputs.coverage && needs.plan.outputs.count != '0'
        env:
          ARTIFACT: ${{ inputs.name }}.coverage.${{ github.run_attempt }}
        run: echo "artifact=$ARTIFACT" >>"$GITHUB_OUTPUT"
      - name: Upload the coverage
        if: steps.coverage.outcome == 'success'
        uses: actions/upload-artifact@v7
        with:
          name: ${{ steps.coverage.outputs.artifact }}
          path: ${{ runner.temp }}/confrun-coverage
          include-hidden-files: true
          if-no-files-found: error
          retention-days: ${{ inputs.retention-days }}
      - name: Keep the records for the next run's time limits
        id: recent
        if: needs.plan.outputs.count != '0'
        continue-on-error: true
        working-directory: ${{ inputs.directory }}
        run: |
          mkdir "$RUNNER_TEMP/confrun-recent"
          cp -R .confrun/confrun-store .confrun/attempts "$RUNNER_TEMP/confrun-recent"
      - if: steps.recent.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/confrun-recent
          key: ${{ inputs.name }}.records.${{ github.run_id }}.${{ github.run_attempt }}
      # After the audit, which judges the ledger as it was committed.
      - name: Record
        id: record
        if: ${{ !cancelled() && inputs.record != '' && steps.merge.outcome == 'success' && needs.exec.result == 'success' }}
        working-directory: ${{ inputs.directory }}
        env:
          PATCH: ${{ inputs.name }}.ledger.${{ github.run_attempt }}
        run: |
          git add -A :/
          before=$(git write-tree)
          # The set-up may have had git ignore every new file, and a first record writes some.
          untracked() { git ls-files -z --others --exclude-per-directory=.gitignore :/ | tr '\0' '\n' | sort; }
          untracked >"$RUNNER_TEMP/untracked"
          confrun record || [[ $? == 4 ]]
          untracked | comm -13 "$RUNNER_TEMP/untracked" - | git update-index --add --stdin
          git add -A :/
          git diff --cached --binary "$before" >"$RUNNER_TEMP/ledger.patch"
          if [[ -s $RUNNER_TEMP/ledger.patch ]]; then
            echo "patch=$PATCH" >>"$GITHUB_OUTPUT"
            echo "The ledger can be brought up to date: download the artifact $PATCH, and git apply ledger.patch." | tee -a "$GITHUB_STEP_SUMMARY"
          fi
      - name: Upload the ledger's change
        if: ${{ !cancelled() && steps.record.outputs.patch != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: ${{ steps.record.outputs.patch }}
          path: ${{ runner.temp }}/ledger.patch
          if-no-files-found: error
          retention-days: ${{ inputs.retention-days }}
      - name: Upload the durations
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        uses: actions/upload-artifact@v7
        with:
          name: ${{ inputs.name }}.durations.${{ github.run_attempt }}
          path: ${{ runner.temp }}/durations.json
          if-no-files-found: ignore
          retention-days: ${{ inputs.retention-days }}

  # This job alone has the caller's permissions. It runs none of the project's code.
  propose:
    needs: gate
    if: >-
      !cancelled() && inputs.record == 'pull-request' && needs.gate.outputs.patch != '' &&
      !startsWith(github.event_name, 'pull_request') && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          token: ${{ secrets.pull-request-token || github.token }}
      - uses: actions/download-artifact@v8
        with:
          name: ${{ needs.gate.outputs.patch }}
          path: ${{ runner.temp }}/confrun-ledger
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ secrets.pull-request-token || github.token }}
          BRANCH: confrun/${{ inputs.name }}
          TITLE: Record what the conformance run showed
        run: |
          git apply --index "$RUNNER_TEMP/confrun-ledger/ledger.patch"
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' commit -qm "$TITLE"
          git push --force origin "HEAD:refs/heads/$BRANCH"
          if [[ $(gh pr list --head "$BRANCH" --json number --jq length) == 0 ]]; then
            gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title "$TITLE" \
              --body "confrun record wrote this from $GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID."
          fi
