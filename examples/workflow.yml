# Copy to .github/workflows/, and put the git URL of catalyst-verifier in VERIFIER_URL.
name: Optimizer gate
on:
  pull_request:
  # A pull request can read the cache of its base branch, and cannot write it.
  push: { branches: [main] }

permissions:
  contents: read

env:
  # Written here, since a pull request from a fork gets neither variables nor secrets.
  VERIFIER_URL: https://example.com/catalyst-verifier.git
  PYSPARK: 4.3.0

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: "17" }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: pip install "pyspark==$PYSPARK" "git+$VERIFIER_URL"
      # GitHub never replaces a cache, so the key must change with the verifier and with Java.
      - id: tools
        run: echo "digest=$( (pip freeze | grep -i catalyst; java -version 2>&1) | sha256sum | cut -c1-16)" >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/catalyst-verifier
          key: verifier-${{ env.PYSPARK }}-${{ steps.tools.outputs.digest }}
      - run: verifier check --scala src/main/scala --baseline known.json
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: verifier-report, path: reports/latest }
