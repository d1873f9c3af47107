apiVersion: v1
type: postrenderer/v1
name: krm-labels
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
  # Found on PATH. Its arguments come from --post-renderer-args.
  - command: krm-labels
