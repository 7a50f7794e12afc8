- id: audit
  name: audit integration tests
  description: Checks that integration tests use the product only through its documented entrypoints.
  entry: audit check --tracked-only
  language: python
  # A verdict depends on files that the commit does not touch, and pre-commit leaves deletions out of the
  # names that it passes. So the hook takes none and audits the whole project, from the cache, every time.
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: audit-history
  name: audit what the commit does to the tests
  description: Checks that the staged change weakens no test, and keeps to the phase in its message.
  # At this stage pre-commit passes the file that holds the message, unless a top-level `files` or `exclude` withholds it.
  entry: audit history --staged --draft
  language: python
  always_run: true
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"
- id: audit-review
  name: review the branch with this commit
  description: Checks that the branch, with the staged change, brings no finding and weakens neither tests nor the audit.
  # It runs once the message is written, which may give a reason in a `Test-Edit:` trailer.
  entry: audit review --staged --draft
  language: python
  pass_filenames: false
  always_run: true
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"
