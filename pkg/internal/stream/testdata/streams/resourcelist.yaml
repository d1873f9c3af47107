apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: AList
  items:
  - metadata: {name: "a
- b"}
- {apiVersion: v1, kind: A}
functionConfig: {}
results: []
