# Copy to .github/workflows/, and set the variable VERIFIER_URL to the git URL of catalyst-verifier.
name: Optimizer gate
on: [pull_request]

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: "17" }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - uses: actions/cache@v4
        with: { path: ~/.cache/catalyst-verifier, key: verifier-pyspark-4.3.0 }
      - run: pip install pyspark==4.3.0 "git+$VERIFIER_URL"
        env: { VERIFIER_URL: "${{ vars.VERIFIER_URL }}" }
      - run: verifier check --scala src/main/scala --baseline known.json
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: verifier-report, path: reports/latest }
