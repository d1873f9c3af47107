# Takes manifests/ to the app.kubernetes.io/* standard. expected/ has the result:
#   krm-labels --config labels.yaml -f manifests --diff
# Selectors change, so workloads that are already live need `kubectl relabel move` before the next deploy.
apiVersion: krm-labels/v1
kind: Labels
metadata:
  name: standard
  annotations:
    config.kubernetes.io/local-config: "true"
    # Only kustomize reads this.
    config.kubernetes.io/function: |
      exec:
        path: krm-labels
labels:
# Each map keeps its own value, and whatever reads the old keys follows.
- rename:
    app: app.kubernetes.io/name
    tier: app.kubernetes.io/component
  includeSelectors: true
# A version changes with each release, so it stays out of the selectors.
# The removal drops an earlier version where the image has no tag any more.
- remove: [app.kubernetes.io/version]
  fromFields:
    app.kubernetes.io/instance: metadata.name
  fromImageTags:
    app.kubernetes.io/version: "*"
  fromLabels:
    team: team
  includeTemplates: true
  targets:
  - kind: Deployment|StatefulSet|DaemonSet|CronJob
require:
- keys: [team]
  values: [storefront, data]
  includeTemplates: true
