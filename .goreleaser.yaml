# docs/releasing.md describes what this makes. The image comes from the Dockerfile instead.
version: 2
project_name: krm-labels

env:
- CGO_ENABLED=0
- VERSION={{ envOrDefault "VERSION" .Tag }}
- REPOSITORY_URL=https://github.com/{{ envOrDefault "GITHUB_REPOSITORY" "krm-labels/krm-labels" }}

builds:
- id: krm-labels
  main: ./cmd/krm-labels
  binary: krm-labels
  targets: &targets [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
  flags: [-trimpath]
  ldflags: ["-s -w -X main.version={{ .Env.VERSION }}"]
- id: kubectl-relabel
  main: ./cmd/kubectl-relabel
  binary: kubectl-relabel
  targets: *targets
  flags: [-trimpath]
  ldflags: ["-s -w -X main.version={{ .Env.VERSION }}"]

archives:
- id: krm-labels
  ids: [krm-labels]
  name_template: krm-labels_{{ .Env.VERSION }}_{{ .Os }}_{{ .Arch }}
  wrap_in_directory: true
  format_overrides: [{goos: windows, formats: [zip]}]
  files: [README.md, docs, examples]
# The krew manifest expects the program at the top of the archive.
- id: kubectl-relabel
  ids: [kubectl-relabel]
  name_template: kubectl-relabel_{{ .Env.VERSION }}_{{ .Os }}_{{ .Arch }}
  format_overrides: [{goos: windows, formats: [zip]}]
  files:
  - README.md
  - docs
  - {src: cmd/kubectl-relabel/kubectl_complete-relabel, strip_parent: true, info: {mode: 0755}}

checksum:
  name_template: checksums.txt

krews:
- name: relabel
  ids: [kubectl-relabel]
  homepage: "{{ .Env.REPOSITORY_URL }}"
  url_template: "{{ .Env.REPOSITORY_URL }}/releases/download/{{ .Env.VERSION }}/{{ .ArtifactName }}"
  short_description: Check and change labels with no downtime
  description: |
    Compares manifests with the cluster, and says which label changes the API server
    would refuse or a selector would not survive. It can also change immutable
    selectors and claim templates in steps that keep the endpoints up.
  caveats: |
    For shell completion, put kubectl_complete-relabel from the release's archive on PATH.
  # The manifest is attached to the release, and pushed to no index.
  skip_upload: true

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

release:
  # Named here, so that a clone with no remote can be checked and built too.
  github:
    owner: '{{ index (split (envOrDefault "GITHUB_REPOSITORY" "krm-labels/krm-labels") "/") 0 }}'
    name: '{{ index (split (envOrDefault "GITHUB_REPOSITORY" "krm-labels/krm-labels") "/") 1 }}'
  prerelease: auto
  extra_files:
  - glob: dist/krew/relabel.yaml
