%YAML 1.1
---
apiVersion: v1
items:
  # first
  - apiVersion: v1
    kind: A
    metadata: &m {name: a}
  -
    apiVersion: v1
    kind: A
    note: |
      - not an item
    metadata: *m
kind: List
--- # empty
...
--- {apiVersion: v1, kind: B}
