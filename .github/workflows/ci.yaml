name: ci

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0 # The version comes from the tags.
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
    - uses: mamba-org/setup-micromamba@v2
    - uses: google-github-actions/setup-gcloud@v3
      with:
        install_components: kpt
    - run: bash .ci/tools && echo "$PWD/.tools/bin" >> "$GITHUB_PATH"
    - run: make lint
    - run: make test
    - run: docker build .
    - run: make dist
    - uses: actions/upload-artifact@v4
      with:
        name: dist
        path: dist/
