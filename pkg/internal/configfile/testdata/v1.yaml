apiVersion: krm-labels/v1
kind: Labels
metadata:
  name: everything
  annotations:
    config.kubernetes.io/local-config: "true"
labels:
- pairs: {release: 1.10, on: true, empty: ""}
  remove: [acme.test/*]
  fromAnnotations: {inject: acme.test/inject}
  includeMetadata: false
  includeSelectors: true
  includeTemplates: true
  includeVolumeClaimTemplates: true
  fields:
  - {group: g, version: v1, kind: K, path: spec/labels, create: true}
  overwrite: false
  sanitize: true
  targets:
  - {group: apps, version: v1, kind: Deployment, name: web.*, namespace: prod, labelSelector: tier=front, annotationSelector: owner}
  exclude:
  - name: old
  ignore: [no-target]
annotations:
- pairs: {Acme.test/note: two words}
places:
- {group: acme.test, kind: Pool, path: "spec/pools[]/labels", role: template, immutable: true}
strict: true
ignore: [duplicate-key]
