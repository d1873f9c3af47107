# What a move in format version 1 leaves when it is killed between a delete and the create.
# It stands for what is in users' clusters, and must keep passing unedited.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: kubectl-relabel
  annotations:
    krm-labels/version: "1"
    krm-labels/started: '{"StatefulSet.apps/db": true}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubectl-relabel.statefulset.db
  labels: {krm-labels/stored: "true"}
data:
  version: "1"
  object.json: |
    {"apiVersion": "apps/v1", "kind": "StatefulSet",
     "metadata": {"name": "db", "namespace": "NAMESPACE", "uid": "5f0c1a52-7d1e-4b0a-9d53-2f1c7a6e8b10",
       "annotations": {"example.com/note": "kept"},
       "managedFields": [{"manager": "pipeline", "operation": "Apply", "apiVersion": "apps/v1", "fieldsType": "FieldsV1",
         "fieldsV1": {"f:spec": {"f:selector": {}}}}]},
     "spec": {"replicas": 2, "serviceName": "db", "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
       "selector": {"matchLabels": {"app": "db"}},
       "template": {"metadata": {"labels": {"app": "db", "name": "db"}}, "spec": {"containers": [{"name": "main", "image": "example.com/app:1"}]}},
       "volumeClaimTemplates": [{"metadata": {"name": "data", "labels": {"app": "db"}},
         "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]}}
  patch.json: |
    {"spec": {"selector": {"matchLabels": {"app": null, "name": "db"}},
      "volumeClaimTemplates": [{"metadata": {"name": "data", "labels": {"name": "db"}},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]}}
  notes.json: |
    {"manager": "pipeline", "claims": [{"template": "data", "set": {"name": "db"}, "remove": ["app"]}],
     "claimOwners": {"data-db-0": {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "uid": "5f0c1a52-7d1e-4b0a-9d53-2f1c7a6e8b10", "controller": true}}}
