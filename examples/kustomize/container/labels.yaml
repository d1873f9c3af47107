apiVersion: krm-labels/v1
kind: Labels
metadata:
  name: release
  annotations:
    config.kubernetes.io/function: |
      container:
        image: localhost/krm-labels:dev
labels:
- pairs:
    tags.datadoghq.com/version: r1
  includeTemplates: true
  includeSelectors: false
  includeVolumeClaimTemplates: false
