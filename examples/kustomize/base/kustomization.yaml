resources:
- app.yaml
configMapGenerator:
- name: settings
  literals:
  - pool=10
