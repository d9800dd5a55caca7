- id: curator-check
  name: curator check
  description: Fails on faults in a table that the last commit did not have.
  entry: curator check --baseline git:HEAD
  language: python
  language_version: python3.14
  files: (?i)\.(csv|tsv|xlsx|parquet)$
  require_serial: true
