# Copy to .github/workflows/, put the git URL of catalyst-verifier in VERIFIER_URL, and give dbt its profile as you do elsewhere.
name: Model gate
on: pull_request

permissions:
  contents: read
  pull-requests: write

env:
  VERIFIER_URL: https://example.com/catalyst-verifier.git
  PYSPARK: 4.3.0
  DBT_SEND_ANONYMOUS_USAGE_STATS: "false"

jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { ref: "${{ github.event.pull_request.base.sha }}", path: base }
      - uses: actions/checkout@v4
        with: { path: new }
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: "17" }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      # Each gets an environment of its own, since they ask for other versions of the same libraries.
      - run: pipx install dbt-core && pipx inject dbt-core "dbt-spark[session]"
      - run: pip install "pyspark==$PYSPARK" "git+$VERIFIER_URL"
      # The first command only reads the tables' types. Leave it out if your sources declare theirs.
      - run: dbt docs generate --project-dir base --profiles-dir base
      - run: dbt compile --full-refresh --project-dir base --profiles-dir base
      - run: dbt compile --full-refresh --project-dir new --profiles-dir new
      - run: verifier diff base/target new/target
      # A pull request from a fork cannot be commented on. The job's summary has the same text.
      - if: always() && hashFiles('reports/latest/pull-request.md') != ''
        continue-on-error: true
        env: { GH_TOKEN: "${{ github.token }}", NUMBER: "${{ github.event.number }}" }
        run: gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file reports/latest/pull-request.md
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: verifier-report, path: reports/latest }
