apiVersion: krm-labels/v1
kind: Labels
metadata:
  name: release
  annotations:
    config.kubernetes.io/local-config: "true"
labels:
- pairs:
    tags.datadoghq.com/version: r1
  includeTemplates: true
  includeSelectors: false
  includeVolumeClaimTemplates: false
