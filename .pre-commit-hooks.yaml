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
  # At this stage pre-commit passes one name: the file that holds the message.
  entry: audit history --staged
  language: python
  always_run: true
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"
