name: audit
description: Checks that integration tests use the product only through its documented entrypoints.
branding:
  icon: box
  color: gray-dark

inputs:
  root:
    description: The project's root. By default it is found as `audit check` finds it.
    default: ""
  fail-on:
    description: The least severity that fails the job (blocking, uncertain or advisory). By default the config decides.
    default: ""
  changed-since:
    description: Report only on what changed since the merge base with this revision. Needs the full history.
    default: ""
  review:
    description: Run `audit review`, against this revision or, if true, the pull request's base. Needs the full history.
    default: ""
  sarif-file:
    description: Also write the findings to this file as SARIF, for upload to code scanning.
    default: ""
  args:
    description: More arguments for `audit check` or `audit review`, separated by spaces.
    default: ""
  cache:
    description: Whether to keep the audit's cache between runs (true or false).
    default: "true"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false

    # -I keeps the audited checkout, which is the current folder, off Python's import path.
    - name: Install audit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/audit"
        python=$RUNNER_TEMP/audit/bin/python
        [ -e "$python" ] || python=$RUNNER_TEMP/audit/Scripts/python
        "$python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "AUDIT_PYTHON=$python" >> "$GITHUB_ENV"

    # Each audit of a workflow has a cache of its own, which starts from the latest that it may read.
    - name: Name the cache
      id: name
      shell: bash
      env:
        PURPOSE: ${{ github.workflow }} ${{ github.job }} ${{ inputs.root }} ${{ inputs.args }} ${{ inputs.review }}
      run: |
        read -r sum _ < <(cksum <<< "$PURPOSE")
        echo "prefix=audit-$RUNNER_OS-$sum-" >> "$GITHUB_OUTPUT"

    - name: Restore the cache
      id: restored
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/audit-cache
        key: ${{ steps.name.outputs.prefix }}${{ github.sha }}
        restore-keys: ${{ steps.name.outputs.prefix }}

    # Inputs arrive as variables, so that the shell never reads one as code.
    - name: Run audit
      shell: bash
      env:
        ROOT: ${{ inputs.root }}
        FAIL_ON: ${{ inputs.fail-on }}
        CHANGED_SINCE: ${{ inputs.changed-since }}
        REVIEW: ${{ inputs.review }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        ARGS: ${{ inputs.args }}
      run: |
        read -ra options <<< "${ARGS//$'\n'/ }"
        [ -z "$ROOT" ] || options=("--root=$ROOT" "${options[@]}")
        [ -z "$FAIL_ON" ] || options+=("--fail-on=$FAIL_ON")
        [ -z "$CHANGED_SINCE" ] || options+=("--changed-since=$CHANGED_SINCE")
        [ -z "$RUNNER_TEMP" ] || export XDG_CACHE_HOME=$RUNNER_TEMP/audit-cache
        case $REVIEW in
          "" | false) command=(check) ;;
          true) command=(review ${GITHUB_BASE_REF:+"origin/$GITHUB_BASE_REF"}) ;;
          *) command=(review "$REVIEW") ;;
        esac
        check() { "$AUDIT_PYTHON" -I -m auditor "${command[@]}" "${options[@]}" "$@"; }
        status=0
        check --format github || status=$?
        [ "$status" -le 1 ] || exit "$status"
        check --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? -eq 1 ]
        [ -z "$SARIF_FILE" ] || check --format sarif "--output=$SARIF_FILE" || [ $? -eq 1 ]
        exit "$status"

    # Saved here, and not when the job ends, so that a failing audit keeps it and no later step can alter it.
    - name: Save the cache
      if: ${{ !cancelled() && steps.restored.outcome == 'success' && steps.restored.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/audit-cache
        key: ${{ steps.restored.outputs.cache-primary-key }}
